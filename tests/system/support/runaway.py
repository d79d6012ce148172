"""The two patients whose compile runs away, with the flags that make them sick."""

from typing import Any, Sequence

from .jdks import Jdk
from .patient import Patient

CONCAT_FLAGS = ["-Xmx64m", "-Djava.lang.invoke.StringConcat.highArityThreshold=200", *Patient.SMALL_CORE]
SLOW_FLAGS = ["-Xmx64m", "-XX:+UseSerialGC", "-XX:EscapeAnalysisTimeout=3600.0", "-XX:MaxTrivialSize=64",
              "-XX:-ClipInlining", *Patient.SMALL_CORE]


def start_concat(jdk: Jdk, *arguments: str, flags: Sequence[str] = (), **options: Any) -> Patient:
    return Patient(jdk, "RunawayConcat", *arguments, flags=[*CONCAT_FLAGS, *flags], **options)


def start_slow(jdk: Jdk, *arguments: str, flags: Sequence[str] = (), **options: Any) -> Patient:
    return Patient(jdk, "SlowCompile", *arguments, flags=[*SLOW_FLAGS, *flags], **options)


def start_runaway(jdk: Jdk, **options: Any) -> Patient:
    """The one that falls sick soonest on this JDK."""
    return start_concat(jdk, **options) if jdk.feature >= 11 else start_slow(jdk, **options)
