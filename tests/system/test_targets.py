"""Finding and opening a JVM: by pid and name, in containers, in cores, and all that can go wrong."""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from support import BINARY, JDKS, Patient, diagnose, hotscope, jdk_named, wait_for
from support.patient import compiled
from test_watch import needs_namespace

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def quiet(jdk, *flags, **options):
    return Patient(jdk, "Crowd", 3, 8, 3, flags=["-Xmx32m", *Patient.SMALL_CORE, *flags], **options)


@pytest.fixture(scope="module")
def patient(any_jdk):
    with quiet(any_jdk) as started:
        yield started


@pytest.fixture(scope="module")
def core(patient):
    return patient.gcore()


def refused(run, *words):
    assert (run.status, run.out) == (2, "")
    assert run.err.count("\n") == 1 and all(word in run.err for word in words), run.err


def libjvm(jdk):
    return next(path for path in jdk.home.rglob("libjvm.so") if path.parent.name == "server")


def copy_jdk(jdk, folder):
    """A JDK that a test may change: its own launcher and libjvm, and links to the rest."""
    home = folder / "jdk"
    own = {"java", "libjli.so", "libjvm.so"}
    shutil.copytree(jdk.home, home, ignore_dangling_symlinks=True, ignore=shutil.ignore_patterns("jmods", "legal", "man"),
                    copy_function=lambda a, b: shutil.copy(a, b) if Path(a).name in own else os.symlink(Path(a).resolve(), b))
    compiled(jdk, "Crowd")
    return replace(jdk, home=home)


def test_flags_and_identity_agree_with_the_jvm(jdk):
    with quiet(jdk, "-XX:OnError=echo hunter2", "-XX:CompileThresholdScaling=1.5" if jdk.feature > 8 else "-Xss1m") as jvm:
        printed = {line.split()[1]: line.split("=", 1)[1].split("{")[0].strip()
                   for line in jvm.jcmd("VM.flags", "-all").splitlines() if "=" in line and "ccstr" not in line}
        version = jvm.jcmd("VM.version")
        shown = hotscope("flags", jvm.pid, "--format", "json").json
        listed = next(row for row in hotscope("ps", "--format", "json").json["jvms"] if row["pid"] == jvm.pid)
    flags = {flag["name"]: flag for flag in shown["flags"]}
    assert len(printed) > 300
    for name, value in printed.items():
        assert flags[name]["value"] == value or float(flags[name]["value"]) == pytest.approx(float(value), abs=1e-6), name
    assert flags["OnError"] == {"name": "OnError", "value": "(withheld)", "origin": "command line"}
    origins = [flag["origin"] == "default" for flag in shown["flags"]]
    assert origins == sorted(origins)
    assert listed["main"] == "Crowd" and listed["uptime_ms"] > 0 and listed["user"]
    assert listed["version"].replace("1.8.0_", "8.0_") in version


def test_help_and_version():
    assert "Examples:" in hotscope("--help").out
    assert "--window" in hotscope("diagnose", "--help").out
    assert hotscope("--version").out.startswith("hotscope 0.")
    refused(hotscope("diagnose", "1", "--window", "soon"), "soon", "duration")
    refused(hotscope("flags", "1", "--format", "yaml"), "text, json")
    refused(hotscope("flags"), "name a target")


def test_by_name_or_thread(any_jdk, tmp_path):
    name = f"shop-{os.getpid()}.jar"
    subprocess.run([any_jdk.tool("jar"), "cfe", tmp_path / name, "Crowd", "-C", compiled(any_jdk, "Crowd"), "."], check=True)
    launcher = ["sh", "-c", f'exec "$1" -Xmx32m -jar {tmp_path / name} 600 1 8 1', "-"]
    with Patient(any_jdk, "Crowd", launcher=launcher) as first:
        assert diagnose(name, "--window", "0")["jvm"]["pid"] == first.pid
        assert hotscope("flags", name, "--format", "json", cwd=tmp_path).json["jvm"]["pid"] == first.pid
        tid = max(int(task.name) for task in Path(f"/proc/{first.pid}/task").iterdir() if "crowd" in (task / "comm").read_text())
        assert diagnose(tid, "--window", "0")["jvm"]["pid"] == first.pid
        with Patient(any_jdk, "Crowd", launcher=launcher) as second:
            refused(hotscope(name), "matches 2", str(first.pid), str(second.pid))
    refused(hotscope(name), "no running JVM")


def test_output_file_is_private(patient, tmp_path):
    assert hotscope(patient.pid, "--window", "0", "-o", tmp_path / "report").out == ""
    assert (tmp_path / "report").read_text().startswith("No fault found")
    assert (tmp_path / "report").stat().st_mode & 0o077 == 0


def test_processes_that_are_not_hotspot(tmp_path):
    refused(hotscope(2**22 + 1), "no process", "hotscope ps")
    loader = "import ctypes, sys; ctypes.CDLL(None).prctl(0x59616D61, -1, 0, 0, 0); [ctypes.CDLL(p) for p in sys.argv[1:]]; print(flush=True); input()"
    for library, words in ("libz.so.1", "not a JVM"), ("libj9vm29.so", "OpenJ9"), ("libjli.so", "still starting"):
        subprocess.run(["gcc", "-shared", "-xc", "/dev/null", "-o", tmp_path / library], check=True)
        with subprocess.Popen([sys.executable, "-c", loader, tmp_path / library], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            refused(hotscope(process.pid), words)
            process.kill()
    subprocess.run(["objcopy", "--add-section", f".svm_heap={__file__}", "/bin/cat", tmp_path / "image"], check=True)
    with subprocess.Popen([tmp_path / "image"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"\n")
        process.stdout.readline()
        refused(hotscope(process.pid), "native image")


def test_jvm_that_is_starting(any_jdk):
    with quiet(any_jdk, "-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup", wait=False) as jvm:
        wait_for(lambda: list(jvm.folder.glob("vm.paused.*")), "the JVM to pause")
        refused(hotscope(jvm.pid), "still starting", "try again")


def test_jvm_that_exits_meanwhile(any_jdk):
    with quiet(any_jdk) as jvm:
        with subprocess.Popen([BINARY, str(jvm.pid), "--window", "100s"], stderr=subprocess.PIPE, text=True) as reader:
            wait_for(lambda: "libjvm.so" in Path(f"/proc/{reader.pid}/maps").read_text(), "hotscope to open the JVM")
            jvm.process.kill()
            assert "exited while it was read" in reader.stderr.read()
        assert reader.returncode == 2


@needs_root
def test_another_users_jvm(patient, tmp_path):
    with open(BINARY, "rb") as binary:
        run = hotscope(patient.pid, user=65534, executable=f"/proc/self/fd/{binary.fileno()}", pass_fds=[binary.fileno()])
    refused(run, "no permission", "sudo")


def test_without_ptrace_the_counters_still_serve(patient):
    """A seccomp filter refuses the call as Yama does."""
    run = subprocess.run([sys.executable, Path(__file__).with_name("support") / "deny_ptrace.py", BINARY, str(patient.pid),
                          "--window", "0"], capture_output=True, text=True)
    assert "JDK " in run.stdout and "Crowd" in run.stdout
    assert "runaway-compile" in run.stdout and "no permission" in " ".join(run.stdout.split())


@needs_namespace
def test_container_whose_jdk_is_deleted(any_jdk, tmp_path):
    jdk = copy_jdk(any_jdk, tmp_path)
    hidden = tmp_path / "only-inside"
    hidden.mkdir()
    script = f'mount --bind {jdk.home} {hidden} && shift && exec {hidden}/bin/java "$@"'
    launcher = ["unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", script, "-"]
    with quiet(any_jdk, launcher=launcher) as jvm:
        pid = int(Path(f"/proc/{jvm.pid}/task/{jvm.pid}/children").read_text())
        libjvm(jdk).unlink()
        seen = hotscope("compilers", pid, "--format", "json").json
        assert seen["jvm"]["inner_pid"] == 1 and seen["jvm"]["container"] and seen["queues"]
        for thread in seen["threads"]:
            assert Path(f"/proc/{pid}/task/{thread['tid']}/comm").read_text().strip() == thread["name"][:15]
        # Without the right to open deleted files, what is exported is read from memory and the rest is unchecked.
        run = subprocess.run(["setpriv", "--bounding-set", "-sys_admin,-checkpoint_restore", BINARY, "compilers", str(pid)],
                             capture_output=True, text=True)
        assert "C2 CompilerThread0" in run.stdout and "has been deleted" in run.stdout


@needs_namespace
@pytest.mark.skipif(not Path("/proc/self/ns/time").exists(), reason="needs time namespaces")
def test_jvm_whose_clocks_are_shifted(any_jdk):
    launcher = ["unshare", "--time", "--monotonic", "864000", "--boottime", "432000", "--fork", "--kill-child"]
    began = time.monotonic()
    with quiet(any_jdk, launcher=launcher) as jvm:
        pid = int(Path(f"/proc/{jvm.pid}/task/{jvm.pid}/children").read_text())
        listed = next(row for row in hotscope("ps", "--format", "json").json["jvms"] if row["pid"] == pid)
        report = diagnose(pid, "--window", "0")
    for uptime in listed["uptime_ms"], report["uptime_ms"]:
        assert 0 < uptime < (time.monotonic() - began + 1) * 1000
    assert report["findings"] == []


def test_stripped_library(any_jdk, tmp_path):
    jdk = copy_jdk(any_jdk, tmp_path)
    subprocess.run(["strip", libjvm(jdk)], check=True)
    with quiet(any_jdk, launcher=["sh", "-c", f'shift; exec {jdk.tool("java")} "$@"', "-"]) as jvm:
        report = diagnose(jvm.pid, "--window", "0")
        assert "runaway-compile" in report["passed"]
        assert any("stripped" in entry["reason"] for entry in report["unchecked"])
        shutil.copy(libjvm(any_jdk), libjvm(jdk).with_suffix(".debuginfo"))
        assert not any("stripped" in entry["reason"] for entry in diagnose(jvm.pid, "--window", "0")["unchecked"])


def test_a_script_that_waits_before_its_exec_is_no_uptime(any_jdk, tmp_path):
    jdk = copy_jdk(any_jdk, tmp_path)
    subprocess.run(["strip", libjvm(jdk)], check=True)  # Its clock cannot be found then.
    compiled(any_jdk, "Crowd")
    began = time.monotonic()
    with quiet(any_jdk, launcher=["sh", "-c", f'shift; sleep 2; exec {jdk.tool("java")} "$@"', "-"]) as jvm:
        assert 0 < diagnose(jvm.pid, "--window", "0")["uptime_ms"] < (time.monotonic() - began - 1.9) * 1000


def test_core_that_has_moved(any_jdk, tmp_path):
    jdk = copy_jdk(any_jdk, tmp_path)
    with quiet(any_jdk, launcher=["sh", "-c", f'shift; exec {jdk.tool("java")} "$@"', "-"]) as jvm:
        core = jvm.gcore()
        here = diagnose(core)
        image = tmp_path / "image"
        moved = image / jdk.home.relative_to("/")
        shutil.copytree(jdk.home, moved, ignore=shutil.ignore_patterns("modules", "*.zip", "*.sym"))
        library = libjvm(jdk)
        library.unlink()
        refused(hotscope(core), str(library), "--sysroot")
        for sysroot in image, moved:
            there = diagnose(core, "--sysroot", sysroot)
            assert (there["passed"], there["jvm"]) == (here["passed"], here["jvm"])
        for other in JDKS:
            if other.home != any_jdk.home:
                shutil.copy(libjvm(other), library)
                refused(hotscope(core), str(library), "not the build")
        refused(hotscope(core, "--sysroot", tmp_path / "nowhere"), "not a folder")


def test_core_whose_class_data_archive_was_rebuilt(tmp_path):
    jdk = jdk_named("11.0.30") or pytest.skip("needs JDK 11, which maps the archive's names for reading only")
    flags = ["-XX:+UseSerialGC", f"-XX:SharedArchiveFile={tmp_path}/app.jsa"]

    def build_archive(*classes):
        (tmp_path / "list").write_text("\n".join(classes))
        subprocess.run([jdk.tool("java"), "-Xshare:dump", "-Xmx32m", f"-XX:SharedClassListFile={tmp_path}/list", *flags],
                       capture_output=True, check=True)

    build_archive("java/lang/Thread")
    with quiet(jdk, "-Xshare:on", "-XX:+UnlockDiagnosticVMOptions", "-XX:-DumpPrivateMappingsInCore", *flags) as jvm:
        core = jvm.gcore()
        assert "java.lang.Thread.run(" in hotscope("threads", core).out
        build_archive("java/sql/Date", "java/util/regex/Pattern", "java/lang/Thread")
        run = hotscope("threads", core)
        assert "app.jsa on this machine is not the build" in run.out + run.err and "\tat " not in run.out


def test_cut_off_core(any_jdk, core, tmp_path):
    def cut(source, size):
        shutil.copy(source, tmp_path / "cut")
        os.truncate(tmp_path / "cut", size)
        return hotscope("flags", tmp_path / "cut")

    refused(cut(core, 100), "cut off")
    refused(cut(core, core.stat().st_size // 2), "cut off", "ulimit")  # gdb writes the notes last.
    with quiet(any_jdk) as jvm:
        whole = jvm.kernel_core() or pytest.skip("the kernel sends cores elsewhere")
        run = cut(whole, whole.stat().st_size - 100_000)
    assert run.status == 0 and "MaxHeapSize" in run.out and "cut off" in run.err
