"""How the benchmarks measure, and what they report."""

import json
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Optional

from support import BINARY, JDKS, Jdk

PEER_TIME_LIMIT_S = 120


@dataclass
class Row:
    work: str
    ours: str
    peer: str = ""
    goal: str = ""
    met: Optional[bool] = None


def system_jdk(oldest: int = 11) -> Jdk:
    """`jhsdb` works on the distributions' builds, and not on all of the matrix."""
    return min((jdk for jdk in JDKS if jdk.feature >= oldest), key=lambda jdk: (not jdk.is_system, jdk.feature))


def seconds(*command: object, runs: int = 20) -> float:
    """The median wall time of the whole process, after one run to warm up."""
    with tempfile.NamedTemporaryFile() as result:
        subprocess.run(["hyperfine", "--shell=none", "--ignore-failure", f"--warmup={int(runs > 1)}", f"--runs={runs}",
                        f"--export-json={result.name}", shlex.join(map(str, command))],
                       capture_output=True, check=True, timeout=PEER_TIME_LIMIT_S * runs)
        measured = json.load(result)["results"][0]
    # hotscope's 1 is a finding. Any other failure would be quick, and would flatter whoever failed.
    assert set(measured["exit_codes"]) <= ({0, 1} if command[0] == BINARY else {0}), f"{command} failed"
    return float(measured["median"])


def peak_megabytes(*arguments: object) -> float:
    """hotscope's largest resident size, mapped files included."""
    run = subprocess.run(["/usr/bin/time", "--format=%M", BINARY, *map(str, arguments)], stdout=subprocess.DEVNULL,
                         stderr=subprocess.PIPE, text=True)
    return int(run.stderr.split()[-1]) / 1024


def duration(time: float) -> str:
    return f"{time:.3g} s" if time >= 1 else f"{time * 1000:.3g} ms"


def race(work: str, ours: float, peer_name: str, peer: float, goal: float) -> Row:
    return Row(work, duration(ours), f"`{peer_name}`: {duration(peer)}, {peer / ours:.1f}×", f"{goal:g}×", peer / ours >= goal)
