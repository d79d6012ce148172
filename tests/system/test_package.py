"""What `make install` and `make package` deliver."""

import os
import shutil
import subprocess

import pytest

from support import BINARY, wait_for
from support.runaway import start_runaway

BUILD = BINARY.parents[1]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_each_way_of_installing_diagnoses_a_patient(any_jdk, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "installed", check=True)
    run("cpack", "-B", tmp_path, cwd=BUILD, check=True)
    run("dpkg-deb", "--extract", next(tmp_path.glob("hotscope_*.deb")), tmp_path / "deb", check=True)
    tarball = next(tmp_path.glob("hotscope-*.tar.gz"))
    run("tar", "xf", tarball, cwd=tmp_path, check=True)
    with start_runaway(any_jdk) as patient:
        for prefix in tmp_path / "installed", tmp_path / "deb/usr", tmp_path / tarball.name.removesuffix(".tar.gz"):
            wait_for(lambda: "exclude," in run(prefix / "bin/hotscope", str(patient.pid), "--window", "0", cwd="/").stdout,
                     "the cure")
            assert ".SS compilers" in (prefix / "share/man/man1/hotscope.1").read_text()
            assert (prefix / "share/doc/hotscope/LICENSE").exists()

    completions = tmp_path / "installed/share/bash-completion/completions/hotscope"
    for words, expected in ("hotscope compil", "compilers"), ("hotscope threads --nat", "--native"):
        script = f'. {completions}; COMP_WORDS=({words}); COMP_CWORD={words.count(" ")}; _hotscope; echo "${{COMPREPLY[@]}}"'
        assert run("bash", "-c", script).stdout.strip() == expected


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_binary_runs_in_an_empty_root(any_jdk, tmp_path):
    shutil.copy(BINARY, tmp_path)
    with start_runaway(any_jdk) as patient:
        (tmp_path / "dump.txt").write_text(patient.jcmd("Thread.print"))
    assert "C2 CompilerThread0" in run("chroot", tmp_path, "/hotscope", "threads", "/dump.txt").stdout
    assert "Cure" in run("chroot", tmp_path, "/hotscope", "explain", "runaway-compile").stdout
