"""A control group for one test: a new child of the group that the test itself is in."""

import contextlib
import os
import uuid
from pathlib import Path
from typing import Iterator

import pytest

_PERIOD_US = 100_000


def _own_folder(controller: str) -> tuple[Path, int]:
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    for controllers, path in groups.items():
        if controller in controllers.split(","):
            return Path(f"/sys/fs/cgroup/{controller}{path}"), 1
    return Path(f"/sys/fs/cgroup{groups.get('', '/')}"), 2


class Cgroup:
    def __init__(self, folder: Path, version: int) -> None:
        self.folder = folder
        self.version = version
        self.launcher = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', folder / "cgroup.procs"]

    def limit_memory(self, limit: int) -> None:
        (self.folder / ("memory.limit_in_bytes" if self.version == 1 else "memory.max")).write_text(str(limit))
        with contextlib.suppress(FileNotFoundError):
            (self.folder / ("memory.swappiness" if self.version == 1 else "memory.swap.max")).write_text("0")

    def limit_cpu(self, cores: float) -> None:
        quota = int(cores * _PERIOD_US)
        if self.version == 1:
            (self.folder / "cpu.cfs_quota_us").write_text(str(quota))
        else:
            (self.folder / "cpu.max").write_text(f"{quota} {_PERIOD_US}")


@contextlib.contextmanager
def cgroup(controller: str) -> Iterator[Cgroup]:
    """Skips the test where no such group can be made. End its processes before leaving the `with`."""
    parent, version = _own_folder(controller)
    if not os.access(parent, os.W_OK):
        pytest.skip(f"this user may not make a {controller} cgroup")
    if version == 2 and controller not in (parent / "cgroup.subtree_control").read_text().split():
        pytest.skip(f"the {controller} controller is not delegated to this cgroup's children")
    folder = parent / f"hotscope-test-{uuid.uuid4().hex[:8]}"
    folder.mkdir()
    try:
        yield Cgroup(folder, version)
    finally:
        folder.rmdir()
