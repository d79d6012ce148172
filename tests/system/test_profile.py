import json
import os
import pty
import re
import signal
import subprocess

import pytest

from support import BINARY, Patient, foreign, hotscope, jdk_named
from support.patient import compiled
from support.threads import named, threads_of


def collapsed(*arguments):
    """Each stack, root first, with its samples."""
    lines = hotscope("profile", *arguments, "--format", "collapsed").out.splitlines()
    return [(stack.split(";"), int(samples)) for stack, _, samples in (line.rpartition(" ") for line in lines)]


def total(stacks, wanted=lambda names: True):
    return sum(samples for names, samples in stacks if wanted(names))


@pytest.fixture(scope="module")
def spinning(any_jdk):
    with Patient(any_jdk, "Spinner", flags=["-Xmx32m"]) as patient:
        yield patient


def test_running_threads_of_a_32_bit_jvm_reach_their_root():
    jvm = foreign.x86() or pytest.skip("there is no 32-bit runtime")
    with jvm.start("Signalled", flags=["-Xmx32m"]) as patient:
        stacks = []
        while total(stacks) < 300:
            stacks += collapsed(patient.pid, "--duration", "1s", "--interval", "1ms", "--name", "polls", "--name", "nulls")
    assert total(stacks, lambda names: "java.lang.Thread::run" in names) >= 0.99 * total(stacks)


def test_stacks_of_a_busy_jvm_reach_their_root(release):
    with Patient(release, "Busy", 1, flags=["-Xmx256m"]) as patient:
        stacks = []
        while total(stacks, lambda names: names[0] == "[javac-0]") < 500:
            stacks += collapsed(patient.pid, "--duration", "1s", "--interval", "1ms", "--by-thread")
    java = [(names, samples) for names, samples in stacks if names[0] == "[javac-0]"]
    assert total(java, lambda names: "java.lang.Thread::run" in names and "Busy::compileForever" in names) >= 0.99 * total(java)
    assert total(stacks, lambda names: names[1].startswith("[")) <= 0.01 * total(stacks)
    assert total(stacks, lambda names: "CompileBroker::invoke_compiler_on_method" in names) > 0


def test_a_bloated_table_shows_under_the_java_caller():
    jdk = jdk_named("11.0.30") or pytest.skip("needs JDK 11")
    with Patient(jdk, "StackWalkLeak", flags=["-Xmx128m", "-XX:+UseG1GC", "-XX:-ClassUnloading"]) as patient:
        stacks = []
        while total(stacks) < 100:
            stacks += collapsed(patient.pid, "--duration", "1s", "--interval", "2ms", "--name", "main")
    lookups = [(names, samples) for names, samples in stacks if names[-1].startswith("ResolvedMethodTable::")]
    assert total(lookups) > total(stacks) / 3
    assert all("java.lang.StackWalker::walk" in names or "java.lang.StackWalker::forEach" in names for names, _ in lookups)


def test_samples_follow_cpu_time_and_leave_sleepers_alone(spinning):
    view = hotscope("profile", spinning.pid, "--duration", "1s", "--interval", "2ms", "--format", "json").json
    assert view["threads"][0]["name"].startswith("spinner") and "sleeper" not in [t["name"] for t in view["threads"]]
    assert view["functions"][0]["name"] == "Spinner::spin"
    assert 0.4 * view["cpu_ms"] <= view["samples"] * view["interval_ms"] <= view["cpu_ms"] + 50


def test_collapsed_stacks_read_back_as_a_summary(spinning, tmp_path):
    saved = tmp_path / "stacks.txt"
    hotscope("profile", spinning.pid, "--duration", "500ms", "--interval", "1ms", "--format", "collapsed", "-o", saved)
    assert re.search(r"FUNCTION.*\n.*% +Spinner::spin", hotscope("profile", saved).out)
    unmatched = hotscope("profile", saved, "--name", "nobody")
    assert (unmatched.status, unmatched.out) == (2, "") and "no thread matches" in unmatched.err


def test_the_flame_graph_is_one_page_in_which_names_stay_text(spinning):
    page = hotscope("profile", spinning.pid, "-d", "500ms", "--interval", "1ms", "--by-thread", "--format", "html").out
    assert page.count("</script>") == 2 and not re.search(r"\b(src|href)=|https?:", page)
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])
    assert {"Spinner::spin", "spinner</script>\\x1b[2J"} <= {label["name"] for label in data["labels"]}


def test_ctrl_c_keeps_the_samples_and_a_terminal_sees_progress(spinning):
    reader, terminal = pty.openpty()
    with subprocess.Popen([BINARY, "profile", str(spinning.pid), "--duration", "1h"], stdout=subprocess.PIPE, stderr=terminal, text=True) as run:
        shown = b""
        while not re.search(rb", [1-9]\d* samples", shown):
            shown += os.read(reader, 4096)
        run.send_signal(signal.SIGINT)
        assert "Spinner::spin" in run.communicate(timeout=60)[0] and run.returncode == 0
    os.close(reader)
    os.close(terminal)


@pytest.mark.parametrize("arguments", [["profile", "--no-stop"], ["profile", "--interval", "0"], ["top", "--interval", "0"]])
def test_what_cannot_work_is_refused(spinning, arguments):
    run = hotscope(*arguments, spinning.pid)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)


def test_top_lists_the_busiest_thread_first_in_plain_lines(spinning):
    [spinner] = threads_of(spinning.pid, "--name", "spinner")
    out = hotscope("top", spinning.pid, "--count", 2, "--interval", "500ms").out
    assert "\x1b" not in out and out.count("DOING") == 2
    assert re.search(rf"DOING\n.*% .* {spinner['tid']} +{spinner['tid']:#x} +spinner.* running +Spinner::spin", out)

    view = hotscope("top", spinning.pid, "--interval", "300ms", "--rows", 100, "--format", "json").json
    assert named(view["threads"], "sleeper")["state"] == "sleeping" and named(view["threads"], "sleeper")["cpu_share"] == 0
    assert view["jvms"][0]["findings"] == []


def test_top_redraws_a_terminal_with_findings_above_the_table(any_jdk):
    reader, terminal = pty.openpty()
    with Patient(any_jdk, "Deadlock", "monitors", flags=["-Xmx32m"]) as patient:
        with subprocess.Popen([BINARY, "top", str(patient.pid), "--interval", "300ms"], stdout=terminal) as run:
            os.close(terminal)  # So that the read fails if it ends.
            shown = b""
            while not re.search(rb"(?s)(\x1b\[H.*CRITICAL.*deadlock.*DOING.*){2}", shown):
                shown += os.read(reader, 65536)
            assert run.poll() is None
            run.terminate()
    os.close(reader)


def test_top_without_a_pid_covers_every_jvm(any_jdk):
    namespace = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a pid namespace of its own")
    script = '''
        for n in 1 2; do { "$1" -XX:-UsePerfData -Xmx32m -cp "$2" Spinner 120 & } | grep -q READY; done
        "$0" top --interval 500ms --rows 2 --format json'''
    command = [*namespace, "sh", "-c", script, BINARY, any_jdk.tool("java"), compiled(any_jdk, "Spinner")]
    view = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)
    assert len(view["jvms"]) == 2 and {t["pid"] for t in view["threads"]} == {jvm["jvm"]["pid"] for jvm in view["jvms"]}
    assert all(thread["doing"].startswith("Spinner::spin") for thread in view["threads"])
