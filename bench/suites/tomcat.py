"""Every command on Debian's Tomcat while it serves pages."""

import tempfile
from pathlib import Path
from typing import Iterator

from measure import Row, duration, peak_megabytes, race, seconds, system_jdk
from support import BINARY
from support.programs import Tomcat

COMMANDS = ["threads", "compilers", "tables", "safepoints", "deopts", "loaders", "memory", "codecache", "flags", "events"]


def rows() -> Iterator[Row]:
    jdk = system_jdk()
    with tempfile.TemporaryDirectory() as folder, Tomcat(jdk, ["-Xmx1g"], Path(folder)) as tomcat, tomcat.loaded():
        # The peer goes first: the seconds that it takes let Tomcat compile its pages and warm up.
        peer = seconds(jdk.tool("jcmd"), tomcat.pid, "Thread.print")
        yield race("`diagnose --window 0`, Tomcat under load", seconds(BINARY, "diagnose", tomcat.pid, "--window", 0),
                   "jcmd Thread.print", peer, 10)
        for command in COMMANDS:
            arguments = [command, tomcat.pid, "--window", 0]
            time = seconds(BINARY, *arguments, runs=10)
            yield Row(f"`{command}`, Tomcat under load", f"{duration(time)}, {peak_megabytes(*arguments):.0f} MB")
