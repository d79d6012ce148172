"""A JVM that runs one of tests/patients."""

import contextlib
import ctypes
import hashlib
import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Optional, Sequence

from .binary import ROOT, wait_for
from .jdks import CACHE, Jdk

_PR_SET_PDEATHSIG = 1
_PR_SET_PTRACER = 0x59616D61
_LARGEST_CORE = 4 << 30
_QUICK_START = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
_LIBC = ctypes.CDLL(None)


def compiled(jdk: Jdk, name: str) -> Path:
    """The folder of a patient's classes, compiled by `jdk` itself."""
    source = ROOT / "tests/patients" / f"{name}.java"
    digest = hashlib.sha256(source.read_bytes() + bytes(jdk.home)).hexdigest()[:16]
    classes = CACHE / "classes" / f"{name}-{digest}"
    if not classes.exists():
        classes.parent.mkdir(parents=True, exist_ok=True)
        fresh = Path(tempfile.mkdtemp(dir=classes.parent))
        subprocess.run([jdk.tool("javac"), *_QUICK_START, "-encoding", "UTF-8", "-d", fresh, source], check=True)
        fresh.chmod(0o755)
        try:
            fresh.rename(classes)
        except OSError:  # Another worker was first.
            shutil.rmtree(fresh)
    return classes


def _prepare_child() -> None:
    # Under Yama's scope 1 only ancestors may read a process; this admits the parent's other children too.
    _LIBC.prctl(_PR_SET_PTRACER, os.getppid(), 0, 0, 0)
    _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    _, hard = resource.getrlimit(resource.RLIMIT_CORE)
    resource.setrlimit(resource.RLIMIT_CORE, (0, hard))


class Patient:
    """Starts at once, and returns when the program has printed READY. Use it in a `with`, which ends it.

    Its working folder, `folder`, is new and is removed at the end. `launcher` goes before `java`, and must exec it.
    """

    def __init__(self, jdk: Jdk, name: str, *arguments: object, flags: Sequence[str] = (), seconds: int = 600,
                 launcher: Sequence[object] = (), env: Optional[dict[str, str]] = None, wait: bool = True) -> None:
        self.jdk = jdk
        self.folder = Path(tempfile.mkdtemp(prefix="hotscope-patient-"))
        self.log = self.folder / "output.log"
        command = [*launcher, jdk.tool("java"), *flags, "-cp", compiled(jdk, name), name, seconds, *arguments]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command], cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log,
                stderr=subprocess.STDOUT, env={**os.environ, **(env or {})}, preexec_fn=_prepare_child)
        self.pid = self.process.pid
        try:
            if wait:
                self.wait_for_line("READY")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "Patient":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
        for stale in Path("/tmp").glob(f"hsperfdata_*/{self.pid}"):
            with contextlib.suppress(OSError):
                stale.unlink()

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def wait_for_line(self, text: str, timeout: float = 240) -> str:
        """The first line of output that holds `text`."""
        def line() -> Optional[str]:
            alive = self.process.poll() is None
            found = next((line for line in self.output().splitlines() if text in line), None)
            assert found or alive, f"the patient ended with {self.process.returncode}:\n{self.output()[-3000:]}"
            return found

        return wait_for(line, f"'{text}' from the patient", timeout, pause=0.02)

    def jcmd(self, *command: str) -> str:
        return subprocess.run([self.jdk.tool("jcmd"), *_QUICK_START, str(self.pid), *command], capture_output=True,
                              text=True, errors="replace", check=True, timeout=120).stdout

    def gcore(self) -> Path:
        """A core made by gdb. SMALL_CORE keeps it small."""
        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_CORE, _LARGEST_CORE))

        core = self.folder / "gcore"
        subprocess.run(["gdb", "-nx", "--batch", "--readnever", "-iex", "set auto-solib-add off", "-p", str(self.pid),
                        "-ex", f"gcore {core}"], capture_output=True, check=True, timeout=300, preexec_fn=cap)
        return core

    def kernel_core(self) -> Optional[Path]:
        """Ends the JVM with a core made by the kernel. There is none where the kernel sends cores elsewhere."""
        pattern = Path("/proc/sys/kernel/core_pattern").read_text()
        _, hard = resource.prlimit(self.pid, resource.RLIMIT_CORE)
        if not pattern.startswith("core") or hard == 0:
            return None
        limit = _LARGEST_CORE if hard == resource.RLIM_INFINITY else hard
        resource.prlimit(self.pid, resource.RLIMIT_CORE, (limit, hard))
        self.process.send_signal(signal.SIGABRT)
        self.process.wait()
        return next(self.folder.glob("core*"))

    # gcore writes out reserved memory too, of which a JVM has gigabytes by default.
    SMALL_CORE = ["-XX:CompressedClassSpaceSize=32m", "-XX:ReservedCodeCacheSize=32m"]
