"""Threads, as hotscope and the kernel show them."""

from pathlib import Path

from .binary import Json, hotscope


def threads_of(*arguments: object) -> list[Json]:
    threads: list[Json] = hotscope("threads", *arguments, "--format", "json").json["threads"]
    return threads


def named(threads: list[Json], name: str) -> Json:
    found = [thread for thread in threads if thread.get("name") == name]
    assert len(found) == 1, f"{name} among {[thread.get('name') for thread in threads]}"
    return found[0]


def frame_names(thread: Json) -> list[str]:
    return [frame["name"] for frame in thread["frames"]]


def task_states(pid: int) -> dict[int, str]:
    """By tid: R, S, T for stopped, t for held by a tracer."""
    states = {}
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            states[int(task.name)] = (task / "stat").read_text(errors="replace").rpartition(") ")[2][0]
        except (FileNotFoundError, ProcessLookupError):  # It has just ended.
            pass
    return states


def safepoint_count(pid: int) -> int:
    count: int = hotscope("safepoints", pid, "--window", 0, "--format", "json").json["totals"]["count"]
    return count
