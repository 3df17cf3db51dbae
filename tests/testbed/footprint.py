"""What the agent holds in a process."""

from pathlib import Path

from testbed.process import Process


def agent_threads(pid: int) -> list[str]:
    names = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            names.append((task / "comm").read_text())
        except OSError:
            continue
    return [name for name in names if name.startswith("hotwick")]


def wait_until_released(target: Process) -> None:
    target.wait_until(lambda: not agent_threads(target.pid), "the agent's threads to end")


def footprint(pid: int) -> dict[str, object]:
    """What a session holds in the target."""
    process = Path(f"/proc/{pid}")
    return {
        "threads": agent_threads(pid),
        "descriptors": len(list((process / "fd").iterdir())),
        "timers": (process / "timers").read_text(),
        "rings": (process / "maps").read_text().count("hotwick-ring"),
    }
