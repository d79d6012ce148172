"""Time and memory of each command on a small JVM, on Crowd (2,000 threads, 8,000 loaders), and on five times Crowd."""

from typing import Iterator

from measure import Row, duration, peak_megabytes, seconds, system_jdk
from support import BINARY, Patient

SIZES = [(10, 10), (2000, 8000), (10_000, 40_000)]
ONE_LOOK = ["diagnose", "threads", "threads --format json", "compilers", "tables", "safepoints", "deopts", "loaders",
            "memory", "codecache", "flags", "events", "snapshot -o /dev/null"]
COMMANDS = [f"{command} --window 0" for command in ONE_LOOK] + ["inspect threads"]
# Five times the target, and room for noise and for caches that it outgrows.
MOST_GROWTH = 5 * 1.5


def rows() -> Iterator[Row]:
    measured: dict[str, list[tuple[float, float]]] = {command: [] for command in COMMANDS}
    for threads, loaders in SIZES:
        with Patient(system_jdk(), "Crowd", threads, 50, loaders, flags=["-Xmx512m"]) as jvm:
            for command in COMMANDS:
                name, *options = command.split()
                measured[command].append((seconds(BINARY, name, jvm.pid, *options, runs=5), peak_megabytes(name, jvm.pid, *options)))
    for command, figures in measured.items():
        (time, memory), (large_time, large_memory) = figures[1:]
        yield Row(f"`{command.removesuffix(' --window 0')}`", " / ".join(duration(time) for time, _ in figures),
                  " / ".join(f"{memory:.0f}" for _, memory in figures) + " MB", "linear",
                  large_time <= time * MOST_GROWTH and large_memory <= memory * MOST_GROWTH)
