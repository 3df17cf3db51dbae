"""Builds the C parts of Java workloads."""

from pathlib import Path

from testbed.paths import WORKLOADS
from testbed.process import run
from testbed.runtimes import Jvm


def jni_library(jvm: Jvm, name: str, folder: Path, *flags: str) -> Path:
    """Of workloads/jvm/NAME.c, with that JDK's headers."""
    library, headers = folder / f"{name}.so", jvm.home / "include"
    run(["cc", "-shared", "-fPIC", *flags, f"-I{headers}", f"-I{headers}/linux", "-o", library,
         WORKLOADS / f"jvm/{name}.c"])
    return library
