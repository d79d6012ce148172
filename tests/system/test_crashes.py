"""compiler-crash and vm-crash, from the fatal error logs of JVMs that really die."""

import json
import re
import resource
import signal
from pathlib import Path

import pytest

from support import Patient, diagnose, faults, hotscope

FLAGS = ["-Xmx32m", "-Xbatch", "-XX:+UseSerialGC"]


def log_of(patient) -> Path:
    patient.process.wait(timeout=180)
    return patient.folder / f"hs_err_pid{patient.pid}.log"


def only_fault(*files):
    report = diagnose(*files)
    assert len(faults(report)) == 1, report["findings"]
    return faults(report)[0]


def test_a_crash_in_c2_names_the_task_and_its_cure_works(jdk):
    flags = [*FLAGS, "-XX:-TieredCompilation", "-XX:NativeMemoryTracking=summary", "-Dpassword=hunter2"]
    with Patient(jdk, "Crasher", "compiler", "swordfish", flags=flags, env={"JAVA_HOME": "/opensesame"},
                 wait=False) as patient:
        log = log_of(patient)
        text = log.read_text()
        report = diagnose(log)
        finding = only_fault(log)
        assert finding["rule"] == "compiler-crash"
        assert finding["culprits"][0]["name"] == "Crasher::price"
        assert finding["evidence"]["figures"]["signal"] == "SIGSEGV"
        assert report["jvm"]["pid"] == patient.pid and report["jvm"]["main"] == "Crasher"
        assert re.match(rf"(1\.)?{jdk.feature}\b", report["jvm"]["version"])
        assert [i["kind"] for i in report["inputs"]] == ["hs_err"]
        assert report["inputs"][0]["facts"]["crashed_thread"].startswith("C2 CompilerThread")

        shown = {command: hotscope(command, log, "--format", "json").json
                 for command in ("threads", "compilers", "events", "flags")}
        listed = re.findall(r'^(?:=>| ) ?0x\w+ JavaThread "(.*)"', text, re.M)
        assert listed and set(listed) <= {thread["name"] for thread in shown["threads"]["threads"]}
        assert "Crasher::price" in json.dumps(shown["compilers"])
        assert {"name": "TieredCompilation", "value": "false", "origin": "command line"} in shown["flags"]["flags"]
        assert any(event["ring"] == "Compilation events" for event in shown["events"]["events"])
        for secret in ("hunter2", "swordfish", "opensesame", "41112222"):
            assert secret not in json.dumps([report, shown])

        # The JVM's own output holds the start of the log. Alone it shows less; with the log it is the same crash.
        # JDK 8 may name no function there.
        assert only_fault(patient.log)["rule"] == "compiler-crash" or jdk.feature == 8
        assert only_fault(patient.log, log) == finding

    with Patient(jdk, "Crasher", "compiler", flags=[*flags, *finding["remedies"][0]["jvm_flags"]], wait=False) as cured:
        cured.wait_for_line("SURVIVED")


def test_a_crash_in_c1_is_not_cured_by_turning_c2_off(any_jdk):
    with Patient(any_jdk, "Crasher", "compiler", flags=FLAGS, wait=False) as patient:
        finding = only_fault(log_of(patient))
    assert "C1 compiled Crasher::price" in finding["summary"]
    assert "TieredStopAtLevel" not in json.dumps(finding["remedies"])


@pytest.mark.parametrize("mode,caller", [("unsafe", "Crasher::scribble"), ("library", "Crasher::release")])
def test_a_bad_address_is_blamed_on_the_caller_of_unsafe(release, mode, caller):
    with Patient(release, "Crasher", mode, flags=FLAGS, wait=False) as patient:
        finding = only_fault(log_of(patient))
    assert finding["rule"] == "vm-crash" and "Unsafe" in finding["summary"]
    assert finding["culprits"][0]["name"] == caller


def test_a_full_heap_under_crash_on_out_of_memory(release):
    with Patient(release, "Crasher", "hoard", flags=[*FLAGS, "-XX:+CrashOnOutOfMemoryError"], wait=False) as patient:
        finding = next(f for f in faults(diagnose(log_of(patient))) if f["rule"] == "vm-crash")
    assert finding["evidence"]["figures"]["kind"] == "java_memory"
    assert finding["remedies"][0]["jvm_flags"] == ["-Xmx64m"]


def test_a_signal_from_outside_blames_no_code(release):
    with Patient(release, "Crasher", "wait", flags=FLAGS) as patient:
        assert {"vm-crash", "compiler-crash"} <= set(diagnose(patient.pid, "--window", "0")["passed"])
        patient.process.send_signal(signal.SIGSEGV)
        finding = only_fault(log_of(patient))
    assert "sent" in finding["summary"] and not finding.get("culprits")


def test_a_heap_that_the_system_will_not_back(release):
    launcher = ["prlimit", f"--data={300 << 20}"]
    flags = ["-Xms16m", "-Xmx1g", "-XX:+UseSerialGC"]
    with Patient(release, "Crasher", "hoard", flags=flags, launcher=launcher, wait=False) as patient:
        finding = only_fault(log_of(patient))
    figures = finding["evidence"]["figures"]
    assert (finding["rule"], figures["kind"]) == ("vm-crash", "native_memory")
    assert figures["requested_bytes"] > 0 and figures["heap_limit_bytes"] == 1 << 30
    if release.feature >= 17:  # Older logs do not show this limit.
        assert finding["remedies"][0]["commands"] == ["ulimit -d unlimited"]


def test_a_compiler_that_fails_to_get_a_little_memory_is_the_victim(any_jdk):
    flags = ["-Xmx64m", "-Xms64m", "-XX:+UseSerialGC"]
    with Patient(any_jdk, "RunawayConcat", flags=flags, seconds=150) as patient:
        resource.prlimit(patient.pid, resource.RLIMIT_DATA, (1 << 20, 1 << 20))
        report = diagnose(log_of(patient))
    assert "compiler-crash" in report["passed"]
    finding = next(f for f in faults(report) if f["rule"] == "vm-crash")
    assert finding["evidence"]["figures"]["kind"] == "native_memory"
    assert "exclude" not in json.dumps(finding["remedies"])


def test_a_log_that_is_cut_off_or_pasted_gives_the_same_culprit(any_jdk, tmp_path):
    with Patient(any_jdk, "Crasher", "compiler", flags=[*FLAGS, "-XX:-TieredCompilation"], wait=False) as patient:
        text = log_of(patient).read_text()
    forms = {
        "cut": text[:text.index("siginfo")],
        "no hashes": re.sub(r"^# *", "", text, flags=re.M),
        "excerpt": "It died again:\n" + text[text.index("Current thread"):text.index("siginfo")] + "\nAny ideas?\n",
        "journal": "".join(f"Mar 01 10:15:00 web1 java[7]: {line}\r\n" for line in text.splitlines()),
    }
    for name, content in forms.items():
        (tmp_path / "log").write_text(content)
        finding = only_fault(tmp_path / "log")
        assert (finding["rule"], finding["culprits"][0]["name"]) == ("compiler-crash", "Crasher::price"), name


def test_vm_info_is_no_crash(any_jdk, tmp_path):
    with Patient(any_jdk, "Crasher", "wait", flags=FLAGS) as patient:
        (tmp_path / "info.txt").write_text(patient.jcmd("VM.info"))
    report = diagnose(tmp_path / "info.txt")
    assert not faults(report) and "code-cache-full" in report["passed"]
