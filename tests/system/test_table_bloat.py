import pytest

from support import JDKS, Patient, diagnose, faults, hotscope, wait_for

ELEVENS = [jdk for jdk in JDKS if jdk.feature == 11]
NO_UNLOADING = ["-Xmx128m", "-XX:+UseG1GC", "-XX:-ClassUnloading"]
ZGC = ["-Xmx128m", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"]
ROUNDS = 25  # Of 1,503 frames each.
SICK = [pytest.param(jdk, NO_UNLOADING, "-XX:-ClassUnloading", id=f"{jdk}-G1") for jdk in ELEVENS]
SICK += [pytest.param(jdk, ZGC, "runs ZGC", id=f"{jdk}-ZGC") for jdk in ELEVENS if jdk.name != "11.0.1"]


def table(patient, name):
    return next(t for t in hotscope("tables", patient.pid, "--format", "json").json["tables"] if t["name"] == name)


def bloat(patient):
    report = diagnose(patient.pid, "--window", "0")
    assert "table-bloat" not in {entry["rule"] for entry in report["unchecked"]}
    return [finding for finding in faults(report) if finding["rule"] == "table-bloat"]


@pytest.mark.parametrize("jdk, flags, reason", SICK)
def test_stack_walks_fill_the_method_table_and_the_cure_works(jdk, flags, reason):
    with Patient(jdk, "StackWalkLeak", ROUNDS, flags=flags) as patient:
        [finding] = bloat(patient)
        methods = table(patient, "ResolvedMethodTable")
    assert [culprit["name"] for culprit in finding["culprits"][:2]] == ["ResolvedMethodTable", "CallChain"]
    assert reason in " ".join(finding["cause"])
    assert finding["known_bugs"][0]["id"] == "JDK-8221393"
    assert methods["buckets"] == 1007 and methods["entries"] >= ROUNDS * 1500
    assert methods["live_entries"] < 4000 and methods["longest_chain"] > methods["mean_chain"]
    assert methods["fillers"]["classes"][0]["methods"] >= 1490  # A few of 1,500 may share a hash with others.

    with Patient(jdk, "StackWalkLeak", ROUNDS, flags=flags + finding["remedies"][0]["jvm_flags"]) as cured:
        assert bloat(cured) == []
        assert table(cured, "ResolvedMethodTable")["entries"] < 4000


def test_a_table_that_grows_and_is_cleaned_is_healthy(any_jdk):
    if any_jdk.feature < 13:
        pytest.skip("the table grows from JDK 13")
    with Patient(any_jdk, "StackWalkLeak", ROUNDS, flags=NO_UNLOADING) as patient:
        assert bloat(patient) == []
        assert table(patient, "ResolvedMethodTable")["resizes"]


def test_a_small_string_table_bloats_only_where_it_cannot_grow(release):
    flags = ["-Xmx64m", "-XX:StringTableSize=1024"]
    with Patient(release, "InternFlood", 50_000, flags=flags) as patient:
        def settled():
            strings = table(patient, "StringTable")
            return "resized" not in strings.get("problem", "") and strings

        assert 50_000 <= wait_for(settled, "the table's growth to end")["live_entries"] < 55_000
        findings = bloat(patient)
    assert len(findings) == (release.feature == 8)
    if findings:
        assert findings[0]["culprits"][0]["name"] == "StringTable"
        with Patient(release, "InternFlood", 50_000, flags=flags + findings[0]["remedies"][0]["jvm_flags"]) as cured:
            assert bloat(cured) == []
