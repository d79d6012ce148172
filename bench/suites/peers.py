"""Live JVMs and cores, beside the tools that do the same job."""

from typing import Iterator

from measure import Row, peak_megabytes, race, seconds, system_jdk
from support import BINARY, Patient


def small_jvm() -> Iterator[Row]:
    jdk = system_jdk()
    with Patient(jdk, "Crowd", 10, 20, 10, flags=["-Xmx256m"]) as jvm:
        yield race("`diagnose --window 0`, small JVM", seconds(BINARY, "diagnose", jvm.pid, "--window", 0, runs=100),
                   "jcmd Thread.print", seconds(jdk.tool("jcmd"), jvm.pid, "Thread.print"), 10)

        snapshot = jvm.folder / "snapshot"
        ours = seconds(BINARY, "snapshot", jvm.pid, "--window", 0, "-o", snapshot)
        yield race("`snapshot --window 0`", ours, "gcore", seconds("gcore", "-o", jvm.folder / "core", jvm.pid, runs=1), 50)
        core = jvm.folder / f"core.{jvm.pid}"
        share = snapshot.stat().st_size / core.stat().st_size
        yield Row("The snapshot's size", f"{snapshot.stat().st_size / 1024:.0f} KB",
                  f"the core: {core.stat().st_size / 2**20:.0f} MB", "under 0.1%", share < 0.001)

        yield race("`diagnose CORE`, small JVM", seconds(BINARY, "diagnose", core, runs=100), "jhsdb jstack --core",
                   seconds(jdk.tool("jhsdb"), "jstack", "--exe", jdk.tool("java"), "--core", core, runs=5), 25)


def crowds() -> Iterator[Row]:
    jdk = system_jdk()
    with Patient(jdk, "Crowd", 2000, 50, 10, flags=["-Xmx256m"]) as jvm:
        ours = seconds(BINARY, "threads", jvm.pid)
        yield race("`threads`, 2,000 threads", ours, "jattach threaddump", seconds("jattach", jvm.pid, "threaddump"), 2)
        yield race("", ours, "jhsdb jstack", seconds(jdk.tool("jhsdb"), "jstack", "--pid", jvm.pid, runs=1), 100)
        memory = peak_megabytes("threads", jvm.pid)
        yield Row("Its memory", f"{memory:.0f} MB", "", "under 100 MB", memory < 100)
    with Patient(jdk, "Crowd", 10, 20, 40_000, flags=["-Xmx256m"]) as jvm:
        yield race("`loaders`, 40,000 loaders", seconds(BINARY, "loaders", jvm.pid), "jattach jcmd VM.classloader_stats",
                   seconds("jattach", jvm.pid, "jcmd", "VM.classloader_stats"), 2)


def rows() -> Iterator[Row]:
    yield from small_jvm()
    yield from crowds()
