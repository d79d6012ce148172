"""The JDKs under test: the system's, and the matrix that tools/fetch-jdks installs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .binary import ROOT

MATRIX = (ROOT / "tools/jdk-matrix.txt").read_text().split()
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hotscope"


@dataclass(frozen=True)
class Jdk:
    name: str  # A version of the matrix, or "system-17".
    home: Path
    feature: int

    def __str__(self) -> str:
        return self.name

    @property
    def is_system(self) -> bool:
        return self.name.startswith("system")

    def tool(self, name: str) -> Path:
        return self.home / "bin" / name


def _matrix() -> list[Jdk]:
    found = []
    for version in MATRIX:
        prefix = CACHE / "jdks" / version
        home = prefix / "lib/jvm" if (prefix / "lib/jvm").is_dir() else prefix
        if (home / "bin/javac").exists():
            found.append(Jdk(version, home, int(version.split(".")[0])))
        elif os.environ.get("CI") == "true":
            raise FileNotFoundError(f"JDK {version} is missing; tools/fetch-jdks installs it")
    return found


def _system() -> list[Jdk]:
    found = {}
    for javac in sorted(Path("/usr/lib/jvm").glob("*/bin/javac")):
        home = javac.resolve().parents[1]
        release = home / "release"
        version = re.search(r'JAVA_VERSION="(?:1\.)?(\d+)', release.read_text()) if release.exists() else None
        if version:
            found[version[1]] = Jdk(f"system-{version[1]}", home, int(version[1]))
    if not found:
        raise FileNotFoundError("there is no JDK under /usr/lib/jvm; `make setup` installs one")
    return list(found.values())


JDKS = _matrix() + _system()


def jdk_named(name: str) -> Optional[Jdk]:
    return next((jdk for jdk in JDKS if jdk.name == name), None)


def newest_per_feature(oldest: int = 8) -> list[Jdk]:
    """One JDK of each feature release: the matrix's newest, else the system's."""
    chosen = {jdk.feature: jdk for jdk in sorted(JDKS, key=lambda jdk: not jdk.is_system)}
    return [jdk for feature, jdk in sorted(chosen.items()) if feature >= oldest]
