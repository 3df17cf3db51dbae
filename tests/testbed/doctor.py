"""What `hotwick doctor` says."""

import json
from collections.abc import Sequence
from typing import Any

from testbed.paths import HOTWICK
from testbed.process import Argument, run


def checkup(pid: int | None = None, under: Sequence[Argument] = ()) -> dict[str, Any]:
    """The checks by their names. The exit code and the verdict must agree with them."""
    target = [f"--pid={pid}"] if pid else []
    done = run([*under, HOTWICK, "doctor", "--json", *target], check=False)
    result = json.loads(done.stdout)
    broken = any(check["state"] == "broken" for check in result["checks"])
    assert (done.returncode, result["can_record"], done.stderr) == (int(broken), not broken, "")
    return {check["name"]: check for check in result["checks"]}


def obstacles(pid: int) -> str:
    return "\n".join(each["message"] for each in checkup(pid).values() if each["state"] == "broken")
