"""hotscope against JVMs that will not hold still, cores that are damaged, and files that are not what they were."""

import itertools
import os
import random
import resource
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import BINARY, Jdk, Patient, faults, hotscope, newest_per_feature, wait_for_finding
from support.jdks import CACHE
from test_targets import copy_jdk

LOOKS = [(command, "--window", "0") for command in (
    "diagnose", "threads", "compilers", "tables", "safepoints", "deopts", "loaders", "memory", "codecache", "flags", "events")]
LIVE = [*LOOKS, ("diagnose", "--window", "300ms"), ("threads", "--native"), ("snapshot", "--window", "0", "-o", os.devnull)]
CHURN = ["-Xmx64m", "-XX:+UseSerialGC", *Patient.SMALL_CORE]
# These tell of the machine that the tests run on, not of the JVM.
OF_THE_MACHINE = {"cpu-throttled", "memory-limit"}
MEMORY_CAP = 1 << 30
LIGHT_DAMAGE = 300  # Words.


def survives(command, target, **options):
    """It ends with a result, or with one line that says why not. `hotscope` fails on any other exit."""
    name, *more = command
    as_json = [] if name == "snapshot" else ["--format", "json"]
    run = hotscope(name, target, *more, *as_json, timeout=60, errors="replace", **options)
    assert run.out or run.err, f"{command} said nothing"
    return run.json if run.out and as_json else None


def assert_no_fault(command, target):
    report = survives(command, target)
    if report and command[0] == "diagnose":
        assert [finding["summary"] for finding in faults(report) if finding["rule"] not in OF_THE_MACHINE] == []
    return report


def assert_unharmed(patient):
    assert patient.process.wait(timeout=120) == 0 and "DONE" in patient.output(), patient.output()[-2000:]


@pytest.mark.parametrize("rounds", [1, pytest.param(10, marks=pytest.mark.soak)])
def test_a_churning_jvm(release, rounds):
    with Patient(release, "Churn", flags=CHURN) as patient:
        read = [assert_no_fault(command, patient.pid) for command in LIVE * rounds]
        (patient.folder / "stop").touch()
        assert_unharmed(patient)
    assert sum(view is None for view in read) == rounds  # Only a snapshot prints no document.


@pytest.mark.parametrize("lives", [1, pytest.param(12, marks=pytest.mark.soak)])
def test_a_jvm_from_its_start_to_its_exit(release, lives):
    commands = itertools.cycle(random.Random(release.feature).sample(LIVE, len(LIVE)))
    runs = results = 0
    for _ in range(lives):
        with Patient(release, "Churn", flags=CHURN, seconds=1, wait=False) as patient:
            # Until it is reaped its pid is its own, as a zombie's too.
            while not os.waitid(os.P_PID, patient.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                results += assert_no_fault(next(commands), patient.pid) is not None
                runs += 1
            assert hotscope(patient.pid).status == 2
            assert_unharmed(patient)
    assert results >= lives
    print(f"{runs} runs, {results} with a result")


def written_words(core):
    """The offsets of the core's headers and notes, and of the words in its writable memory that are not zero."""
    data = core.read_bytes()
    table, count = struct.unpack_from("<Q", data, 32)[0], struct.unpack_from("<H", data, 56)[0]
    headers, pages = list(range(16, table + 56 * count, 8)), []
    for index in range(count):
        kind, flags, offset, _, _, size = struct.unpack_from("<IIQQQQ", data, table + 56 * index)
        if kind == 4:
            headers += range(offset, offset + size - 8, 8)
        elif flags & 2:
            pages += [page for page in range(offset, offset + size, 4096) if data[page:page + 4096].count(0) < 4096]
    return headers, pages


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def damage_and_read(core, trials, seed):
    """Returns, for each command on a lightly damaged core, whether it gave a result."""
    headers, pages = written_words(core)
    chance = random.Random(seed)
    commands = itertools.cycle(LOOKS)
    results = []
    with core.open("r+b", buffering=0) as file:
        for trial in range(trials):
            in_headers = trial % 5 == 4
            places = chance.sample(headers, 8) if in_headers else \
                [chance.choice(pages) + 8 * chance.randrange(512) for _ in range(LIGHT_DAMAGE * 10 ** (trial % 3))]
            before = {place: os.pread(file.fileno(), 8, place) for place in places}
            for place in before:
                # A neighbour's value makes plausible pointers and cycles, which noise does not.
                neighbour = os.pread(file.fileno(), 8, max(place + 8 * chance.randint(-40, 40), 0))
                os.pwrite(file.fileno(), chance.choice([bytes(8), b"\xff" * 8, chance.randbytes(8), neighbour, neighbour]), place)
            read = [survives(command, core, preexec_fn=cap_memory) is not None for command in itertools.islice(commands, 3)]
            if len(places) == LIGHT_DAMAGE:
                results += read
            for place, word in before.items():
                os.pwrite(file.fileno(), word, place)
    return results


@pytest.mark.parametrize("jdk, trials", [(newest_per_feature()[-1], 15),
                                         *(pytest.param(jdk, 100, marks=pytest.mark.soak) for jdk in newest_per_feature())])
def test_a_core_with_random_damage(jdk, trials):
    with Patient(jdk, "PoisonedHelper", flags=["-Xmx32m", "-XX:+UseSerialGC", *Patient.SMALL_CORE]) as patient:
        patient.wait_for_line("ns_per_call")
        core = patient.kernel_core() or patient.gcore()
        results = damage_and_read(core, trials, seed=jdk.feature)
    # Even light damage may hit a word that every command needs.
    assert sum(results) >= len(results) / 2 > 0


@pytest.mark.parametrize("stand_in", ["fifo", "link"])
def test_files_that_were_swapped_under_the_jvm(any_jdk, tmp_path, stand_in):
    private = tmp_path / "private"
    private.write_text("planted-secret " * 4000)
    jdk = copy_jdk(any_jdk, tmp_path)
    with Patient(jdk, "Crowd", 1, 4, 1, flags=["-Xmx32m", "-XX:+UseSerialGC", *Patient.SMALL_CORE]) as patient:
        core = patient.gcore() if stand_in == "fifo" else None
        library = jdk.home / "lib/server/libjvm.so"
        library.unlink()
        os.mkfifo(library) if stand_in == "fifo" else library.symlink_to(private)
        # No FIFO goes into the shared folder, nor a link to one: other JVMs would hang on it as they start.
        for counters in Path("/tmp").glob(f"hsperfdata_*/{patient.pid}"):
            counters.unlink()
            counters.symlink_to(private)
        # Root opens the mapped file itself, and without these it goes by the path, as anyone else does.
        by_path = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"] if os.geteuid() == 0 else []
        for launcher, target in ([], patient.pid), (by_path, patient.pid), ([], core or patient.pid):
            for command in "diagnose", "flags":
                run = subprocess.run([*launcher, BINARY, command, str(target), "--window", "0"], capture_output=True, timeout=30)
                assert run.returncode in (0, 2) and b"planted" not in run.stdout + run.stderr
                assert run.returncode == 0 or target == core, run.stderr
    assert private.read_text() == "planted-secret " * 4000


@pytest.mark.soak
@pytest.mark.parametrize("version", ["20.0.2", "22.0.1", "24.0.2"])
def test_a_jdk_outside_the_matrix(version):
    """Each figure is right or absent."""
    prefix = CACHE / "other-jdks" / version
    if not prefix.exists():
        if not shutil.which("micromamba"):
            pytest.skip("needs micromamba")
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "--no-deps", f"openjdk={version}"], check=True)
    jdk = Jdk(version, prefix / "lib/jvm" if (prefix / "lib/jvm").is_dir() else prefix, int(version.split(".")[0]))
    with Patient(jdk, "Crowd", 3, 8, 200, flags=["-Xmx64m"]) as patient:
        views = {command[0]: assert_no_fault(command, patient.pid) for command in LOOKS}
    assert views["loaders"]["groups"][0]["repeated_classes"][0]["count"] == 200
    assert all(table["live_entries"] > 0 for table in views["tables"]["tables"] if table["name"] != "ResolvedMethodTable")
    crowd = [thread for thread in views["threads"]["threads"] if thread["name"].startswith("crowd-")]
    assert len(crowd) == 3 and all(thread["frames"][-1]["name"] == "java.lang.Thread::run" for thread in crowd)
    with Patient(jdk, "PoisonedHelper", flags=["-Xmx64m"]) as patient:
        finding = wait_for_finding("deopt-storm", patient.pid, "--window", "300ms")
    assert finding["culprits"][0]["name"] == "PoisonedHelper$Codec::applyAsInt"
