"""Runs the built hotscope."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional, TypeVar

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("HOTSCOPE", ROOT / "build/bin/hotscope"))
Json = dict[str, Any]
T = TypeVar("T")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self) -> Json:
        assert self.out, f"exit {self.status}: {self.err}"
        document: Json = json.loads(self.out)
        return document


def hotscope(*arguments: object, timeout: float = 120, **options: Any) -> Run:
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode in (0, 1, 2), f"hotscope ended with {done.returncode}: {done.stderr}"
    return Run(done.returncode, done.stdout, done.stderr)


def faults(report: Json) -> list[Json]:
    """The findings that are warnings or worse."""
    return [finding for finding in report["findings"] if finding["severity"] != "info"]


def diagnose(*arguments: object) -> Json:
    """The JSON report, checked against the exit status."""
    run = hotscope("diagnose", *arguments, "--format", "json")
    assert run.status == (1 if faults(run.json) else 0), f"exit {run.status}: {run.out}{run.err}"
    return run.json


def wait_for(condition: Callable[[], Optional[T]], what: str, timeout: float = 120, pause: float = 0.05) -> T:
    """The first true value of `condition`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(pause)
    return value


def wait_for_finding(rule: str, *arguments: object, timeout: float = 120) -> Json:
    """Diagnoses again and again until `rule` fires, and returns its finding."""
    def finding() -> Optional[Json]:
        return next((f for f in faults(diagnose(*arguments)) if f["rule"] == rule), None)

    return wait_for(finding, f"a {rule} finding", timeout, pause=0.2)
