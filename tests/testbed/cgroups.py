"""A cgroup of our own with a limit, below the one that we are in."""

import contextlib
import errno
import os
import time
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_PERIOD_US = 100_000


def _own_group(controller: str) -> tuple[Path, bool]:
    """Its folder, and whether it is of version 2."""
    paths = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    for controllers, path in paths.items():
        if controller in controllers.split(","):
            return _ROOT / controller / path.lstrip("/"), False
    return _ROOT / paths.get("", "").lstrip("/"), True


@contextlib.contextmanager
def cpu_limit(pid: int, cores: float) -> Iterator[None]:
    """Holds a process to `cores` during the block. Raises OSError where that is not allowed."""
    parent, version_2 = _own_group("cpu")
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


def _remove_when_empty(group: Path) -> None:
    deadline = time.monotonic() + 30
    while (group / "cgroup.procs").read_text() and time.monotonic() < deadline:
        time.sleep(0.01)
    group.rmdir()


@contextlib.contextmanager
def memory_limit(size: int) -> Iterator[Path]:
    """Gives the cgroup.procs of a group that has `size` bytes and no swap. Its processes must end
    within the block. Raises OSError where that is not allowed."""
    parent, version_2 = _own_group("memory")
    group = parent / f"hotwick-test-{os.getpid()}"
    group.mkdir()
    try:
        limit = group / ("memory.max" if version_2 else "memory.limit_in_bytes")
        swap = group / ("memory.swap.max" if version_2 else "memory.swappiness")
        if not limit.exists():
            raise OSError(errno.ENOTSUP, "our cgroup does not pass on the memory controller")
        limit.write_text(str(size))
        if swap.exists():
            swap.write_text("0")
        yield group / "cgroup.procs"
    finally:
        _remove_when_empty(group)
