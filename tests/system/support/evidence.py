"""The files that an engineer collects from a JVM, and what happens to them on their way to a ticket."""

import json
import re
import signal
import subprocess
from typing import Callable

from .binary import wait_for
from .patient import Patient


def _output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace",
                          check=True, timeout=120).stdout


def top(patient: Patient, interval: float = 0.2) -> str:
    return _output("top", "-H", "-b", "-n", 2, "-d", interval, "-p", patient.pid)


def pstack(patient: Patient) -> str:
    """What pstack and gstack print; both are scripts around this command."""
    text = _output("gdb", "-nx", "--batch", "--readnever", "-p", patient.pid, "-ex", "thread apply all bt")
    return "".join(line for line in text.splitlines(keepends=True) if line.startswith(("#", "Thread ")))


def kill_3(patient: Patient) -> str:
    """The JVM's output, once it holds a thread dump."""
    patient.process.send_signal(signal.SIGQUIT)
    return wait_for(lambda: patient.output() if re.search(r"^Heap$", patient.output(), re.M) else None, "the dump")


def entry(dump: str, thread: str) -> str:
    """One thread's lines."""
    return next(part for part in dump.split("\n\n") if part.startswith(f'"{thread}'))


def run_together(text: str) -> str:
    """As a web page shows text that was pasted without code marks."""
    return " ".join(text.split())


def _each_line(change: Callable[[str], str]) -> Callable[[str], bytes]:
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


def _whole(change: Callable[[str], str]) -> Callable[[str], bytes]:
    return lambda text: change(text).encode()


_STAMP = "2031-05-06T07:08:09.123456789Z"
_OTHER_OUTPUT = "2031-05-06 07:08:09.123 WARN  [main] shop.Cart - slow; retrying in 5"


def _cri_in_parts(line: str) -> str:
    return f"{_STAMP} stdout P {line[:20]}\n{_STAMP} stdout F {line[20:]}"


MANGLINGS: dict[str, Callable[[str], bytes]] = {
    "journald": _each_line(lambda line: f"May 06 07:08:09 web-1 java[811]: {line}"),
    "journald-without-blank-lines": lambda text: MANGLINGS["journald"](re.sub(r"\n\s*\n", "\n", text)),
    "journald-iso": _each_line(lambda line: f"2031-05-06T07:08:09+0200 web-1 start.sh[811]: {line}"),
    "journald-full": _each_line(lambda line: f"Tue 2031-05-06 07:08:09 UTC web-1 java[811]: {line}"),
    "journald-monotonic": _each_line(lambda line: f"[ 5123.000123] web-1 java[811]: {line}"),
    "journald-json": _each_line(lambda line: json.dumps({"_PID": "811", "MESSAGE": line})),
    "rsyslog": _each_line(lambda line: "May  6 07:08:09 web-1 shop: " + line.replace("\t", "#011")),
    "cri": _each_line(lambda line: f"{_STAMP} stdout F {line}"),
    "cri-in-parts": _each_line(_cri_in_parts),
    "docker-json": _each_line(lambda line: json.dumps({"log": line + "\n", "stream": "stdout", "time": _STAMP})),
    "kubectl": _each_line(lambda line: f"[pod/shop-0/app] {_STAMP} {line}"),
    "compose": _each_line(lambda line: f"\x1b[36mshop-1  |\x1b[0m {line}"),
    "service-wrapper": _each_line(lambda line: f"INFO   | jvm 1    | 2031/05/06 07:08:09 | {line}"),
    "one-json-record": _whole(lambda text: json.dumps({"level": "INFO", "message": text})),
    "quoted-mail": _each_line(lambda line: f"> > {line}"),
    "crlf": _whole(lambda text: text.replace("\n", "\r\n")),
    "cr": _whole(lambda text: text.replace("\n", "\r")),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "byte-order-mark": lambda text: text.encode("utf-8-sig"),
    "copytruncate": lambda text: bytes(300_000) + text.encode(),
    "decimal-commas": _whole(lambda text: re.sub(r"(=\d+| \d+|:\d\d)\.(\d+(?:ms|s| ))", r"\1,\2", text)),
    "decimal-nid": _whole(lambda text: re.sub(r"nid=(0x\w+)", lambda nid: f"nid={int(nid[1], 16)}", text)),
    "no-indentation": _each_line(str.strip),
    "no-break-spaces": _whole(lambda text: text.replace("\t", "    ").replace("  ", "\u00a0 ")),
    "double-spaced": _each_line(lambda line: line + "\n"),
    "prose-between-lines": _each_line(lambda line: f'{line}\nIs "this" the cause? We run 3 of them'),
    "other-output-between-lines": _each_line(lambda line: f"{line}\n{_OTHER_OUTPUT}"),
    "code-fence": _whole(lambda text: f"It hangs:\n```text\n{text}\n```\nAny idea?"),
    "deep-in-a-log": _whole(lambda text: f"{_OTHER_OUTPUT}\n" * 5_000 + text + f"\n{_OTHER_OUTPUT}" * 5_000),
}


def uptime_of(dump: str) -> float:
    """In seconds: the age of the oldest of the threads that a JVM has all its life."""
    lasting = ("Reference Handler|Finalizer|Signal Dispatcher|Service Thread|VM Thread|C[12] CompilerThread0|"
               "Sweeper thread|VM Periodic Task Thread")
    return max(map(float, re.findall(rf'^"(?:{lasting})".* elapsed=([\d.]+)s', dump, re.M)))
