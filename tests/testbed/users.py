"""Running a workload as another user."""

import shutil
from pathlib import Path

import pytest

from testbed.process import Argument, run
from testbed.runtimes import Runtime, built_folder

NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def workload_in(folder: Path, runtime: Runtime, name: str, *arguments: Argument) -> list[str]:
    """A workload's command, with its files where another user can read them."""
    if run([*AS_NOBODY, "test", "-x", runtime.home], check=False).returncode != 0:
        pytest.skip(f"{runtime.name} is installed where only root can run it")
    command = runtime.workload(name, *arguments)
    built = built_folder(command)
    shutil.copytree(built, folder / "workload")
    (folder / "workload").chmod(0o755)
    return [word.replace(str(built), str(folder / "workload")) for word in command]
