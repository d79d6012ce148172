"""Reads the text of a thread dump, the JVM's own or hotscope's, so that the two can be compared."""

import re
from dataclasses import dataclass, field

_TITLE = re.compile(r'"(.*)" .*\btid=(0x[0-9a-f]+)')


@dataclass
class DumpedThread:
    title: str
    name: str
    state: str = ""
    is_carrier: bool = False
    lines: list[str] = field(default_factory=list)  # Frames and locks.

    @property
    def frames(self) -> list[str]:
        return [line for line in self.lines if line.startswith("at ")]


def parse_dump(text: str) -> dict[int, DumpedThread]:
    """By the address of the VM's thread."""
    threads: dict[int, DumpedThread] = {}
    text = text.replace(")\t", ")\n\t")  # The VM leaves out the line break after an eliminated lock.
    for line in text.split("\nFound one Java-level deadlock")[0].splitlines():
        if title := _TITLE.match(line):
            thread = threads[int(title[2], 16)] = DumpedThread(line, title[1])
        elif line.startswith("   java.lang.Thread.State: "):
            thread.state = line.split(": ")[1]
        elif line.startswith("   Carrying virtual thread"):
            thread.is_carrier = True
        elif line.startswith(("\tat ", "\t- ")):
            thread.lines.append(re.sub(r"<0x0*", "<0x", line.strip()))
    return threads
