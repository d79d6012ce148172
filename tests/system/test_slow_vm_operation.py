import os
import subprocess

import pytest

from support import Patient, diagnose, faults, hotscope, jdk_named, newest_per_feature, wait_for, wait_for_finding

RULE = "slow-vm-operation"
STATISTICS = "ClassLoaderStatsOperation"
EVENT = "jdk.ClassLoaderStatistics"
LOADERS = 20_000


@pytest.fixture
def quadratic():
    return jdk_named("11.0.1") or pytest.skip("needs JDK 11.0.1")


def run_as_printed(remedy, patient):
    path = f"{patient.jdk.home / 'bin'}:{os.environ['PATH']}"
    for command in remedy["commands"]:
        subprocess.run(command, shell=True, check=True, capture_output=True, cwd=patient.folder,
                       env={**os.environ, "PATH": path, "JAVA_HOME": str(patient.jdk.home)})


def safepoints(patient):
    return hotscope("safepoints", patient.pid, "--window", "0", "--format", "json").json


def test_loader_statistics_stall_and_the_cure_works(quadratic):
    with Patient(quadratic, "LoaderStatsStall", LOADERS, 3000, flags=["-Xmx256m"]) as patient:
        during = wait_for(lambda: (now := safepoints(patient).get("in_progress", {})).get("operation") == STATISTICS
                          and now, "the operation to be in progress")
        assert during["requester"] == "JFR Periodic Tasks"

        def between_pauses():
            before = safepoints(patient)
            report = diagnose(patient.pid, "--window", "0")
            calm = "in_progress" not in before and safepoints(patient)["totals"]["count"] == before["totals"]["count"]
            return calm and faults(report)

        [finding] = wait_for(between_pauses, "a finding from the VM's records alone")
        culprits = [culprit["name"] for culprit in finding["culprits"]]
        assert (finding["rule"], culprits[:2]) == (RULE, [STATISTICS, "LoaderStatsStall$TenantLoader"])
        assert finding["evidence"]["figures"]["event"] == EVENT
        assert finding["known_bugs"][0]["id"] == "JDK-8244777"

        run_as_printed(finding["remedies"][1], patient)
        settings = (patient.folder / "quiet.jfc").read_text().split(f'"{EVENT}"')[1].split("</event>")[0]
        assert '"enabled">false<' in settings

        run_as_printed(finding["remedies"][0], patient)
        wait_for(lambda: not faults(diagnose(patient.pid, "--window", "0")), "the fault to end", timeout=60)
        assert faults(diagnose(patient.pid, "--window", "3500ms")) == []


@pytest.mark.parametrize("loaders, period", [(200, 200), (LOADERS // 2, 0)])
def test_few_loaders_or_no_such_event_is_healthy(quadratic, loaders, period):
    with Patient(quadratic, "LoaderStatsStall", loaders, period, flags=["-Xmx256m"]) as twin:
        report = diagnose(twin.pid, "--window", "1s")
    assert faults(report) == [] and RULE in report["passed"]


def test_a_pause_that_the_records_no_longer_name(quadratic):
    """The event's period is too long to wait for, so jcmd runs the operation, and thread dumps push it out of the ring."""
    with Patient(quadratic, "LoaderStatsStall", LOADERS, 3_600_000, flags=["-Xmx256m"]) as patient:
        for command in "VM.classloader_stats", "Thread.print", "Thread.print":
            patient.jcmd(command)
        assert STATISTICS not in {pause.get("operation") for pause in safepoints(patient)["recent"]}
        [finding] = faults(diagnose(patient.pid, "--window", "0"))
    assert finding["culprits"][0] == {"kind": "operation", "name": STATISTICS, "role": "the likely cause"}
    assert finding["evidence"]["figures"]["total_pause_ms"] > 500 and not finding["evidence"]["figures"]["confirmed"]
    assert "--window" in finding["collect_next"][0]["commands"][0]


# JDK 11 has its test above.
@pytest.mark.parametrize("jdk", [jdk for jdk in newest_per_feature() if jdk.feature != 11])
def test_short_pauses_of_the_recorder_add_up(jdk):
    with Patient(jdk, "LoaderStatsStall", LOADERS // 2, 20, flags=["-Xmx256m"]) as patient:
        finding = wait_for_finding(RULE, patient.pid, "--window", "3s")
    assert finding["culprits"][0]["name"] == STATISTICS and finding["known_bugs"] == []
    assert finding["evidence"]["figures"]["event"] == EVENT
    assert finding["remedies"][0]["commands"] == [f"jcmd {patient.pid} JFR.stop name=1"]


def test_a_jmx_poller_is_named(any_jdk):
    with Patient(any_jdk, "DumpPoller", flags=["-Xmx128m"]) as patient:
        def named():
            finding = wait_for_finding(RULE, patient.pid)
            return "requester" in finding["evidence"]["figures"] and finding

        finding = wait_for(named, "a look that meets the poller")
    assert [culprit["name"] for culprit in finding["culprits"]] == ["ThreadDump", "metrics-poller"]
