"""What the system tests, the benchmarks and the demo share: JDKs, patients and the binary."""

from .binary import BINARY, ROOT, Run, diagnose, faults, hotscope, wait_for, wait_for_finding
from .jdks import JDKS, Jdk, jdk_named, newest_per_feature
from .patient import Patient

__all__ = [
    "BINARY", "JDKS", "ROOT", "Jdk", "Patient", "Run", "diagnose", "faults", "hotscope", "jdk_named",
    "newest_per_feature", "wait_for", "wait_for_finding",
]
