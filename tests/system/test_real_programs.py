"""Healthy programs that were written with no thought of hotscope get no warning, from start-up through load to idle."""

import itertools
from pathlib import Path

import pytest

from support import faults, hotscope, newest_per_feature, wait_for
from support.programs import H2, TOMCAT, Database, Javac, Tomcat

NEEDS = {Javac: Path("/"), Tomcat: TOMCAT / "skel", Database: H2}


def collectors(jdk):
    return ["Serial", "Parallel", "G1"] + {8: ["ConcMarkSweep"], 11: ["ConcMarkSweep"]}.get(jdk.feature, ["Z"])


def runs_on(kind, jdk):
    return kind is Javac or jdk.feature >= 11


def examine(kind, jdk, collector, folder, windows):
    """Diagnoses once for each of `windows` at start-up, under load and at rest. Returns how often, and the warnings."""
    if not NEEDS[kind].exists():
        pytest.skip(f"{NEEDS[kind]} is not installed")
    reports = []
    with kind(jdk, ["-Xmx1g", f"-XX:+Use{collector}GC"], folder) as program:
        def look(phase):
            for window in windows:
                run = hotscope(program.pid, "--window", window, "--format", "json")
                if run.status == 2:
                    assert kind is Javac and program.process.wait(60) == 0, run.err + program.log.read_text()[-2000:]
                    return
                reports.append((phase, run.json))

        wait_for(lambda: hotscope("flags", program.pid).status == 0, "the JVM to start")
        look("start-up")
        with program.loaded():
            look("load")
        look("rest")
    assert all(len(report["passed"]) >= 10 for _, report in reports), [report["unchecked"] for _, report in reports]
    return len(reports), [(kind.__name__, jdk.name, collector, phase, finding["rule"], finding["summary"])
                          for phase, report in reports for finding in faults(report)]


@pytest.mark.parametrize("kind, turn", [(Javac, 0), (Tomcat, 2), (Database, 3)])
def test_no_false_alarm(kind, turn, tmp_path):
    jdks = [jdk for jdk in newest_per_feature() if runs_on(kind, jdk)]
    jdk = jdks[turn % len(jdks)]
    count, alarms = examine(kind, jdk, collectors(jdk)[turn], tmp_path, ["0", "1.2s", "0"])
    assert alarms == []
    assert count >= 3


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_no_false_alarm_in_500_diagnoses(tmp_path_factory):
    # In this order, the first 500 diagnoses meet every JDK, collector and program.
    jdks = newest_per_feature()
    setups = [(kind, jdk, collectors(jdk)[(turn + i + j) % 4])
              for turn in range(4) for i, jdk in enumerate(jdks) for j, kind in enumerate(NEEDS) if runs_on(kind, jdk)]
    total, alarms = 0, []
    for kind, jdk, collector in itertools.cycle(setups):
        count, found = examine(kind, jdk, collector, tmp_path_factory.mktemp("program"), ["0", "2s", "1.2s", "0", "2s"])
        total += count
        alarms += found
        print(f"{kind.__name__} on {jdk} with {collector}: {total} diagnoses so far, {len(alarms)} warnings", *found, flush=True)
        if total >= 500:
            break
    assert alarms == []
