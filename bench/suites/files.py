"""Files. Each is a real JVM's: a recording as it was written, and a text repeated to size."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from measure import Row, peak_megabytes, race, seconds, system_jdk
from support import BINARY, ROOT, Patient, wait_for

MB = 1_000_000
TURN = b"\x01"  # Stands before the digits of each uptime, for the number of the repetition.
JOURNALD = b"Mar 01 10:15:00 web1 java[42]: "
# No rule can pass by these kinds alone, so another command reads them.
READERS = {"top": "threads", "Native stacks": "threads", "PrintCompilation": "deopts", "summaries": "memory"}
OTHER_LINE = b"2024-03-01 10:15:00.123  INFO 7 --- [worker-3] c.s.OrderService : order \x01 took 12 ms\n"


# What takes a service hours to record with settings=profile takes it minutes with these.
EAGER = ["jdk.ExecutionSample#period=2ms", "jdk.ObjectAllocationSample#throttle=3000/s", "jdk.Compilation#threshold=0ms",
         "jdk.JavaMonitorEnter#threshold=0ms", "jdk.ThreadPark#threshold=0ms"]


def repeat(block: bytes, size: int, path: Path) -> Path:
    with path.open("wb") as file:
        for turn in range(1, size // len(block) + 2):
            file.write(block.replace(TURN, b"%d" % turn))
    return path


def files_of(name: str, flags: list[str], *wanted: str) -> list[bytes]:
    with Patient(system_jdk(21), name, flags=flags, seconds=3) as jvm:
        jvm.process.wait()
        return [(jvm.folder / file).read_bytes() for file in wanted]


def recording(work: str, name: str, flags: list[str], settings: list[str]) -> Row:
    record = ",".join(["-XX:StartFlightRecording=filename=run.jfr,settings=profile", *settings])
    with Patient(system_jdk(21), name, flags=[*flags, record, "-XX:FlightRecorderOptions=repository=chunks"]) as jvm:
        wait_for(lambda: sum(chunk.stat().st_size for chunk in jvm.folder.glob("chunks/*/*.jfr")) >= 100 * MB,
                 "100 MB of chunks", timeout=600, pause=0.1)
        jvm.process.terminate()
        jvm.process.wait()
        path = jvm.folder / "run.jfr"
        return race(f"{path.stat().st_size / MB:.0f} MB recording of {work}", seconds(BINARY, "diagnose", path, runs=9),
                    "jfr view vm-operations", seconds(system_jdk(21).tool("jfr"), "view", "vm-operations", path, runs=5), 5)


def crowd() -> tuple[bytes, bytes]:
    """A thread dump and top's list of 2,000 threads."""
    with Patient(system_jdk(21), "Crowd", 2000, 50, 0) as jvm:
        return jvm.jcmd("Thread.print").encode(), subprocess.check_output(["top", "-H", "-b", "-n1", "-p", str(jvm.pid)])


def crash_log() -> bytes:
    with Patient(system_jdk(21), "Crasher", "unsafe", flags=["-Xmx64m", "-XX:ErrorFile=crash.log"], wait=False) as jvm:
        jvm.process.wait()
        return (jvm.folder / "crash.log").read_bytes()


def texts(folder: Path, samples: dict[str, bytes]) -> Iterator[Row]:
    for name, block in samples.items():
        path = repeat(block, 100 * MB, folder / "log")
        command = next((reader for kind, reader in READERS.items() if kind in name), "diagnose")
        speed = path.stat().st_size / MB / seconds(BINARY, command, path, runs=5)
        yield Row(name, f"{speed:.0f} MB/s", "", "200 MB/s", speed >= 200)


def rows() -> Iterator[Row]:
    yield recording("a busy service", "Busy", ["-Xmx256m", "-Xmn8m"], EAGER)
    yield recording("a storm of traps", "PoisonedHelper", [], [])
    gc, safepoints, output = files_of(
        "Busy", ["-Xmx256m", "-Xmn8m", "-Xlog:gc*:file=gc.log", "-Xlog:safepoint:file=safepoint.log",
                 "-XX:+PrintCompilation"], "gc.log", "safepoint.log", "output.log")
    [xml] = files_of("PoisonedHelper", ["-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=jit.xml"],
                     "jit.xml")
    dump, top = crowd()
    fixtures = ROOT / "tests/fixtures"
    small = (fixtures / "threaddump/jdk17-compiling.txt").read_bytes()

    def running_on(log: bytes, before_uptime: bytes) -> bytes:
        """Keeps the first ten seconds, so that one more digit makes the next ten."""
        lines = re.findall(rb"(?m)^%s\d\.\d{3}\D.*\n" % re.escape(before_uptime), log)
        return b"".join(before_uptime + TURN + line[len(before_uptime):] for line in lines
                        if b"Using " not in line[:40] and b"Version: " not in line)

    printed = b"".join(b"%s%05d %s" % (TURN, int(time), task)
                       for time, task in re.findall(rb"(?m)^ *(\d{1,5}) ( *\d+ .*::.*\n)", output))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from texts(folder, {
            "GC log, `-Xlog:gc*`": running_on(gc, b"["),
            "Safepoint log": running_on(safepoints, b"["),
            "GC log of JDK 8": running_on((fixtures / "vm_log/jdk8-cms-thrash.txt").read_bytes(), b""),
            "`-XX:+PrintCompilation`": printed,
            "`-XX:+LogCompilation`": xml,
            "Thread dumps of 20 threads": small,
            "Thread dumps of 2,000 threads": dump,
            "Thread dumps of 20 threads, behind journald's prefix": b"".join(JOURNALD + line for line in small.splitlines(True)),
            "Thread dumps in JSON": (fixtures / "threaddump_json/jdk25.json").read_bytes(),
            "Native stacks": (fixtures / "native_stack/jdk8-compiling.txt").read_bytes(),
            "Fatal error logs": crash_log(),
            "Native memory summaries": (fixtures / "nmt/jdk25.txt").read_bytes(),
            "Collapsed stacks": (fixtures / "collapsed/jdk11.txt").read_bytes(),
            "`top -H` of 10 threads": (fixtures / "top/jdk8-compiling.txt").read_bytes(),
            "`top -H` of 2,000 threads": top,
            "An application's log, with a few pauses": OTHER_LINE * 1000 + running_on(safepoints, b"[").splitlines(True)[-1],
        })
        memory = peak_megabytes("diagnose", repeat(running_on(gc, b"["), 1000 * MB, folder / "log"))
        yield Row("Memory on a 1 GB log", f"{memory:.0f} MB", "", "under 200 MB", memory < 200)
