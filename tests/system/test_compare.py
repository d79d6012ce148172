"""`compare` on real JVMs."""

import time

import pytest

from support import Patient, foreign, hotscope, wait_for, wait_for_finding
from support.watcher import Watcher

SMALL = ["-Xmx64m", "-XX:+UseSerialGC"]


def compare(*targets):
    run = hotscope("compare", *targets, "--format", "json")
    return run.status, {outlier["target"]: outlier["reasons"] for outlier in run.json["outliers"]}


def test_four_storms_among_thirty(any_jdk, tmp_path):
    snapshots = [str(tmp_path / f"host{i}") for i in range(30)]
    sick = {snapshots[i] for i in (2, 11, 17, 29)}
    for snapshot in snapshots:
        with Patient(any_jdk, "PoisonedHelper", 31 if snapshot in sick else 0, flags=SMALL) as jvm:
            if snapshot in sick:
                wait_for_finding("deopt-storm", jvm.pid, "--window", "250ms")

            def taken_with_a_cpu_of_its_own():
                cpu, began = foreign.cpu_seconds(jvm), time.monotonic()
                assert hotscope("snapshot", jvm.pid, "--window", "500ms", "-o", snapshot).status == 0
                return (foreign.cpu_seconds(jvm) - cpu) / (time.monotonic() - began) > 0.4

            wait_for(taken_with_a_cpu_of_its_own, "a window in which the JVM was not starved")

    status, outliers = compare(*snapshots)
    assert (status, set(outliers)) == (1, sick), outliers
    for reasons in outliers.values():
        assert reasons[0].startswith("deopt-storm: ") and reasons[1].startswith("deoptimization traps: ")
    assert compare(tmp_path) == (status, outliers)
    assert compare(*set(snapshots) - sick) == (0, {})
    assert "dontinline,PoisonedHelper$Codec::applyAsInt" in hotscope("compare", *snapshots).out


def test_pids_and_histories_differ_in_a_flag(any_jdk, tmp_path):
    def start(*flags):
        return Patient(any_jdk, "Crowd", 2, 5, 2, flags=[*SMALL, *flags])

    with start() as a, start() as b, start("-XX:TieredStopAtLevel=1") as c:
        assert compare(a.pid, b.pid, "--window", "500ms") == (0, {})
        status, outliers = compare(a.pid, c.pid, b.pid, "--window", "500ms")
        assert (status, list(outliers)) == (0, [str(c.pid)])
        assert any(reason.startswith("the flag TieredStopAtLevel is 1; on 2 others") for reason in outliers[str(c.pid)])

        with Watcher(tmp_path, a.pid, b.pid, c.pid) as watcher:
            wait_for(lambda: all(hotscope("flags", watcher.history, jvm.pid).status == 0 for jvm in (a, b, c)), "looks")
    outliers = hotscope("compare", watcher.history, "--format", "json").json["outliers"]
    assert [outlier["jvm"]["pid"] for outlier in outliers] == [c.pid]
    assert "several JVMs" in hotscope("flags", watcher.history).err


@pytest.mark.parametrize("targets", [[], ["/no/such/file", "/nor/this"]])
def test_fewer_than_two_jvms_is_an_error(targets):
    assert hotscope("compare", *targets).status == 2


def test_several_pids_given_to_diagnose_point_to_compare():
    run = hotscope("4242", "4243")
    assert run.status == 2 and "hotscope compare" in run.err
