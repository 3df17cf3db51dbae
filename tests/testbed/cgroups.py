"""A cgroup of our own with a CPU limit, below the one that we are in."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_PERIOD_US = 100_000


def _own_group() -> tuple[Path, bool]:
    """Its folder, and whether it is of version 2."""
    paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    for controllers, path in paths.items():
        if "cpu" in controllers.split(","):
            return _ROOT / "cpu" / path.lstrip("/"), False
    return _ROOT / paths.get("", "").lstrip("/"), True


@contextlib.contextmanager
def cpu_limit(pid: int, cores: float) -> Iterator[None]:
    """Holds a process to `cores` during the block. Raises OSError where that is not allowed."""
    parent, version_2 = _own_group()
    group = parent / f"hotwick-test-{os.getpid()}"
    quota = int(cores * _PERIOD_US)
    with contextlib.ExitStack() as undo:
        group.mkdir()
        undo.callback(group.rmdir)
        if version_2:
            (group / "cpu.max").write_text(f"{quota} {_PERIOD_US}")
        else:
            (group / "cpu.cfs_period_us").write_text(str(_PERIOD_US))
            (group / "cpu.cfs_quota_us").write_text(str(quota))
        (group / "cgroup.procs").write_text(str(pid))
        undo.callback((parent / "cgroup.procs").write_text, str(pid))
        yield
