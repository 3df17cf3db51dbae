"""Microsoft's dotnet-trace, from NuGet. Running this module installs it."""

import sys
from pathlib import Path

from testbed import discovery
from testbed.paths import CACHE
from testbed.process import run
from testbed.runtimes import Dotnet


def library(dotnet: Dotnet) -> Path | None:
    """The assembly to run, or None if it is absent and cannot be installed."""
    folder = CACHE / "dotnet-trace"
    if not (folder / "dotnet-trace").exists():
        run([dotnet.host, "tool", "install", "dotnet-trace", "--tool-path", folder], check=False,
            env={"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0"})
    return next(folder.rglob("dotnet-trace.dll"), None)


if __name__ == "__main__":
    _dotnet = discovery.default_dotnet()
    if _dotnet and not library(_dotnet):
        sys.exit("`dotnet tool install dotnet-trace` failed: the tests of .nettrace need it")
