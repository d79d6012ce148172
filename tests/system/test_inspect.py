"""From a core to the name of the method being compiled, on each architecture."""

import os
import pty
import re
import subprocess

import pytest

from support import BINARY, diagnose, hotscope, wait_for, wait_for_finding
from support import foreign
from support.runaway import SLOW_FLAGS, start_slow

WEAVE = "SlowCompile::weave(LSlowCompile$Cell;I)I"


def inspect(target, *command):
    run = hotscope("inspect", target, *command, "--format", "json")
    assert run.status == 0, run.err
    return run.json["results"][-1]


def long_compile(target, *options):
    threads = hotscope("compilers", target, *options, "--window", "0", "--format", "json").json["threads"]
    return next((t for t in threads if t.get("task", {}).get("bytecode_bytes", 0) > 1000 and t["task"]["tier"] == 4
                 and t["task"].get("nodes", 0) > 5000), None)


def check_path_to_the_method(target, *options):
    thread = long_compile(target, *options)
    assert "Compile::Compile" in [frame["name"] for frame in thread["frames"]]
    assert thread["task"]["arena_bytes"] > 1 << 20 and len(thread["task"]["inline_tree"]) > 50
    found = inspect(target, *options, "scan", hex(thread["tid"]))["lines"]
    method = next(line for line in found if line["type"] == "ciMethod" and line["meaning"] == WEAVE)
    assert inspect(target, *options, "inspect", method["value"])["summary"].endswith(f"ciMethod {WEAVE}")
    return method["value"]


def test_from_a_core_to_the_method(release):
    with start_slow(release) as patient:
        wait_for(lambda: long_compile(patient.pid), "the long compile")
        core = patient.gcore()
        patient.process.kill()
        ci_method = check_path_to_the_method(core)

        # The way of a debugger, field by field.
        def field(address, name, *type_):
            return next(line for line in inspect(core, "inspect", address, *type_)["lines"] if line["name"] == name)

        method = next(line for line in inspect(core, "examine", f"{ci_method}/4")["lines"] if line.get("meaning") == f"Method {WEAVE}")
        pool = field(field(method["value"], "_constMethod")["value"], "_constants", "ConstMethod")
        holder = field(pool["value"], "_pool_holder")
        assert inspect(core, "whatis", holder["value"])["summary"].endswith("InstanceKlass SlowCompile")
        assert inspect(core, "symbol", field(holder["value"], "_name")["value"])["summary"] == "SlowCompile"
        assert field(field(holder["value"], "_super")["value"], "_name")["meaning"] == "Symbol java/lang/Object"
        assert "_constMethod" in [line["name"] for line in inspect(core, "type", "Method")["lines"]]


def test_pipe_prompt_and_mistakes(any_jdk):
    with start_slow(any_jdk, "healthy") as patient:
        piped = hotscope("inspect", patient.pid, input="threads\r\n\nwhatis 0x10\n")
        assert piped.status == 0 and 'JavaThread "main"' in piped.out and "0x10: not mapped" in piped.out
        for command, words in (["frob"], "no command"), (["examine", "zz"], "hexadecimal"), (["scan", "1"], "no thread"), \
                (["examine", "0x10"], "not mapped"), (["type", "Nope"], "Nope"), (["whatis"], "usage"):
            run = hotscope("inspect", patient.pid, *command)
            assert run.status == 2 and words in run.err

        ours, theirs = pty.openpty()
        with subprocess.Popen([BINARY, "inspect", str(patient.pid)], stdin=theirs, stdout=theirs, stderr=theirs,
                              env={"TERM": "dumb"}) as session:
            screen = b""
            for prompts, keys in enumerate([b"whatis 0x20\n", b"\x10\n", b"quit\n"], 1):  # Ctrl-P recalls the last line.
                while not re.search(rb"hotscope> $", screen) or screen.count(b"not mapped") < prompts - 1:
                    screen += os.read(ours, 4096)
                os.write(ours, keys)
        os.close(ours)
        os.close(theirs)
        assert session.returncode == 0 and screen.count(b"0x20: not mapped") == 2


def test_32_bit_jvm_live_and_in_cores():
    jvm = foreign.x86() or pytest.skip("there is no 32-bit runtime")
    flags = [flag for flag in SLOW_FLAGS if "CompressedClass" not in flag]
    with jvm.start("SlowCompile", flags=flags) as patient:
        finding = wait_for_finding("runaway-compile", patient.pid, "--window", "0", timeout=240)
        assert finding["culprits"][0]["name"] + finding["culprits"][0]["signature"] == WEAVE
        check_path_to_the_method(patient.pid)
        for core in filter(None, [patient.gcore(), patient.kernel_core()]):
            check_path_to_the_method(core)
            report = diagnose(core)
            assert report["jvm"]["architecture"] == "x86" and report["jvm"]["pid"] == patient.pid
            assert [f["culprits"][0] for f in report["findings"] if f["rule"] == "runaway-compile"] == finding["culprits"][:1]


def test_aarch64_core():
    jvm = foreign.aarch64() or pytest.skip("there is no aarch64 runtime")
    with jvm.start("SlowCompile", flags=[*SLOW_FLAGS, "-XX:+PrintCompilation"]) as patient:
        wait_for(lambda: re.search(r"4 +SlowCompile::weave \(\d{4} bytes", patient.output()), "the long compile")
        started = foreign.cpu_seconds(patient)
        wait_for(lambda: foreign.cpu_seconds(patient) > started + 3, "the compile to get going")
        core = foreign.qemu_core(patient)
        check_path_to_the_method(core, "--sysroot", jvm.root)
        assert hotscope("flags", core, "--sysroot", jvm.root, "--format", "json").json["jvm"]["architecture"] == "aarch64"
