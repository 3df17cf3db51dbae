"""Containers made with util-linux alone. Their root is read-only, and has nothing of hotwick."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from testbed.process import Process
from testbed.runtimes import Runtime, built_folder

STRANGER = 4321
PLACES = ("/tmp", "/var/tmp", "/dev/shm", "/run")

_AS_STRANGER = f"setpriv --reuid={STRANGER} --regid={STRANGER} --clear-groups"
_UNSHARE = "unshare --mount --pid --net --fork --mount-proc"
# How each kind enters its root, and what it runs its mounts and its program under.
_PIVOT = "pivot_root . old && umount -l old && exec"
KINDS = {
    "chroot": ("exec chroot .", "", _AS_STRANGER),
    "namespaces": (_PIVOT, _UNSHARE, _AS_STRANGER),
    "rootless": (_PIVOT, f"{_AS_STRANGER} {_UNSHARE} --user --map-root-user", ""),
}

_FILL_ROOT = """
mkdir root && mount -t tmpfs -o mode=755 none root && cd root
mkdir -p app dev/shm proc sys old tmp var/tmp run
cp -r "$APP"/. app && chmod -R a+rX app
for part in /bin /sbin /lib /lib64 /usr /etc /proc /sys "$RUNTIME" "$PREFIX"; do
  if [ -L "$part" ] && [ "$(dirname "$part")" = / ]; then cp -P "$part" .
  elif [ -d "$part" ]; then mkdir -p ".$part" && mount --rbind "$part" ".$part"; fi
done
for node in null zero random urandom; do touch dev/$node && mount --bind /dev/$node dev/$node; done
mount -o remount,ro "$PWD"
"""


def contained(runtime: Runtime, command: Sequence[str], kind: str,
              tmpfs: Sequence[str] = ("/tmp:exec",)) -> list[str]:
    """A command that runs a workload's `command` as STRANGER. It needs root.

    Each of `tmpfs` is FOLDER:OPTIONS.
    """
    app = built_folder(command)
    # A runtime from conda-forge has libraries above its home.
    prefix = next((each for each in runtime.home.parents if (each / "conda-meta").is_dir()), "")
    enter, isolate, demote = KINDS[kind]
    mounts = [f"mount -t tmpfs -o {each.partition(':')[2]} none {each.partition(':')[0]}"
              for each in tmpfs]
    inner = " && ".join([*mounts, "cd /app", f'exec {demote} "$@"'])
    outer = f'{_FILL_ROOT}\n{enter} {isolate} sh -c {shlex.quote(inner)} sh "$@"'
    return ["env", f"APP={app}", f"RUNTIME={runtime.home}", f"PREFIX={prefix}",
            "unshare", "--mount", "sh", "-ec", outer, "sh",
            *(word.replace(str(app), "/app") for word in command)]


def pid_inside(container: Process) -> int:
    """The host's pid of the container's program."""
    children = Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text()
    return int(children or container.pid)
