"""A running `hotscope watch`."""

import contextlib
import json
import os
import re
import signal
import subprocess
import urllib.request
from pathlib import Path
from typing import Any, Iterator, Optional, Sequence

from .binary import BINARY, Json, wait_for
from .patient import Patient


class Watcher:
    """Its history is `folder`/history, and its log is beside that. Use it in a `with`, which ends it."""

    def __init__(self, folder: Path, *arguments: object, interval: str = "250ms", window: str = "1s",
                 launcher: Sequence[object] = ()) -> None:
        self.history = folder / "history"
        self.log = folder / "watch.log"
        self.errors = folder / "watch.err"
        command = [*launcher, BINARY, "watch", *arguments, "--dir", self.history, "--interval", interval,
                   "--window", window, "--format", "json"]
        with self.log.open("wb") as log, self.errors.open("wb") as errors:
            self.process = subprocess.Popen([str(word) for word in command], stdout=log, stderr=errors)
        self.pid = self.process.pid

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def events(self, event: Optional[str] = None, **keys: Any) -> list[Json]:
        lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
        return [line for line in lines
                if event in (None, line["event"]) and all(line.get(key) == value for key, value in keys.items())]

    def wait_for(self, event: str, timeout: float = 120, **keys: Any) -> Json:
        def first() -> Optional[Json]:
            running = self.process.poll() is None
            found = self.events(event, **keys)
            assert found or running, f"watch ended with {self.process.returncode}: {self.errors.read_text()}"
            return found[0] if found else None

        return wait_for(first, f"'{event}' with {keys} in {self.log}", timeout)

    def url(self) -> str:
        return wait_for(lambda: re.search(r"http://\S+/metrics", self.errors.read_text()), "the address")[0]

    def metrics(self) -> str:
        return fetch(self.url())


def fetch(url: str) -> str:
    """From a server on this machine, so through no proxy."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as response:
        text: str = response.read().decode()
        return text


class PidNamespace:
    """A private set of processes, in which "all JVMs" are the test's own. `enter` goes before a command."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c",
                                         "echo; exec sleep 900"], stdout=subprocess.PIPE)
        assert self.process.stdout and self.process.stdout.readline()
        self.enter = ["nsenter", "--target", str(child_of(self.process.pid)), "--pid", "--mount", "--wd"]

    def __enter__(self) -> "PidNamespace":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.communicate()

    def kill(self, patient: Patient, inner_pid: int) -> None:
        """Ends a patient that was started in here, and waits until its pid is free."""
        subprocess.run([*self.enter, "kill", "-KILL", str(inner_pid)], check=True)
        patient.process.wait()

    @contextlib.contextmanager
    def paused(self, watcher: Watcher) -> Iterator[None]:
        pid = child_of(watcher.pid)
        os.kill(pid, signal.SIGSTOP)
        yield
        os.kill(pid, signal.SIGCONT)
        watcher.process.send_signal(signal.SIGCONT)  # nsenter stops when its child does.

    @staticmethod
    def is_available() -> bool:
        probe = ["unshare", "--pid", "--fork", "--mount-proc", "true"]
        return os.geteuid() == 0 and subprocess.run(probe, capture_output=True).returncode == 0


def child_of(pid: int) -> int:
    """The only child of a launcher that forks."""
    return int(subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=True).stdout)
