import re

import pytest

from support import Patient, hotscope, wait_for
from support.jstack import parse_dump

# -Xbatch has the patient's hot methods compiled before its threads enter them.
POSES = ["-Xmx64m", "-Xbatch"]


def threads_of(*arguments):
    return hotscope("threads", *arguments, "--format", "json").json["threads"]


def named(threads, name):
    return next(thread for thread in threads if thread["name"] == name)


def names(thread):
    return [frame["name"] for frame in thread["frames"]]


def settled(patient):
    """The two poses that the patient cannot tell to have come to rest."""
    def at_rest():
        threads = threads_of(patient.pid)
        reader = named(threads, "pose-reads")
        return (reader["kernel_state"] == "S" and "::read" in "".join(names(reader)[:1])
                and named(threads, "pose-awaits-class")["vm_state"] == "blocked")

    wait_for(at_rest, "the last threads to come to rest")
    return patient


def comparable(thread):
    """jstack loses the object of a wait in compiled code, and JDKs differ in what they say of class initialisers."""
    return [line for line in thread.lines if not re.match("- (waiting on|eliminated)", line)]


@pytest.fixture
def poses(jdk):
    with Patient(jdk, "Poses", flags=POSES) as patient:
        yield settled(patient)


def test_threads_at_rest_read_as_in_jstack(poses):
    theirs = parse_dump(poses.jcmd("Thread.print"))
    ours = parse_dump(hotscope("threads", poses.pid).out)
    assert len([thread for thread in theirs.values() if "pose-" in thread.title]) >= 16
    for address, thread in theirs.items():
        if "Carrying" in thread.state or not thread.frames:
            continue
        assert comparable(ours[address])[:len(comparable(thread)) if "Worker" in thread.title else None] == comparable(thread), thread.title
