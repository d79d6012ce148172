"""What `watch` costs with its defaults, on 20 JVMs of every release, each with 40 threads and 50 loaders."""

import contextlib
import re
import tempfile
import time
from pathlib import Path
from typing import Iterator

from measure import Row
from support import Patient, hotscope, newest_per_feature, wait_for
from support.watcher import Watcher

JVMS = 20
SPAN_S = 70  # Holds one routine look at each JVM. They come about every 65 s.


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def megabytes(pid: int, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def rows() -> Iterator[Row]:
    jdks = newest_per_feature()
    with contextlib.ExitStack() as stack:
        pids = [stack.enter_context(Patient(jdks[i % len(jdks)], "Crowd", 40, 20, 50, flags=["-Xmx64m"])).pid
                for i in range(JVMS)]
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        watcher = stack.enter_context(Watcher(folder, *pids, "--listen", "127.0.0.1:0", interval="5s", window="2s"))
        wait_for(lambda: hotscope("flags", watcher.history, pids[-1]).status == 0, "the first looks", pause=1)

        cpu, own = cpu_seconds(watcher.pid), megabytes(watcher.pid, "RssAnon")
        time.sleep(SPAN_S)
        share = (cpu_seconds(watcher.pid) - cpu) / SPAN_S / JVMS
        peak = megabytes(watcher.pid, "VmHWM")
        yield Row("CPU for each JVM", f"{share:.3%} of a core", "", "0.1%", share <= 0.001)
        yield Row("Peak memory for each, mapped files included", f"{peak / JVMS:.1f} MB", "", "5 MB", peak / JVMS <= 5)
        yield Row("Private memory in all", f"{own:.1f} MB, then {megabytes(watcher.pid, 'RssAnon'):.1f} MB")
        assert not watcher.events("began"), "a healthy JVM had a finding"
