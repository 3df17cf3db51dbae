"""Makes a .NET installation for arm64 out of the runtime pack that NuGet serves."""

import shutil
from pathlib import Path

from testbed.cache import cached_folder
from testbed.process import run
from testbed.runtimes import Dotnet

_PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
  <TargetFramework>net{version}.0</TargetFramework>
  <OutputType>Exe</OutputType>
  <RuntimeIdentifier>linux-arm64</RuntimeIdentifier>
  <SelfContained>true</SelfContained>
  <NuGetAudit>false</NuGetAudit>
  <DisableTransitiveFrameworkReferenceDownloads>true</DisableTransitiveFrameworkReferenceDownloads>
</PropertyGroup></Project>"""

# No pack has the `dotnet` command, which does no more than this.
_COMMAND = """int hostfxr_main(int, char**);
int main(int count, char** words) { return hostfxr_main(count, words); }"""


def installation(sdk: Dotnet, version: int) -> Path:
    """It has the version's reference assemblies too, unless `sdk` does."""
    project = _PROJECT.format(version=version)

    def fill(home: Path) -> None:
        work = home.parent
        (work / "fetch.csproj").write_text(project)
        run([sdk.host, "restore", "--packages", work / "packs", "--disable-build-servers",
             work / "fetch.csproj"],
            env={"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0"})
        pack = next(work.glob("packs/microsoft.netcore.app.runtime.linux-arm64/*"))
        shared = Path("shared/Microsoft.NETCore.App", pack.name)
        for part in ("native", f"lib/net{version}.0"):
            shutil.copytree(pack / "runtimes/linux-arm64" / part, home / shared, dirs_exist_ok=True)
        for references in work.glob("packs/microsoft.netcore.app.ref"):
            shutil.copytree(references, home / "packs/Microsoft.NETCore.App.Ref")
        run(["aarch64-linux-gnu-gcc", "-xc", "-", "-o", home / "dotnet", f"-L{home / shared}",
             "-lhostfxr", f"-Wl,-rpath,$ORIGIN/{shared}"], stdin=_COMMAND)

    return cached_folder(f"arm64-dotnet-{version}", f"{sdk.home}\n{project}{_COMMAND}", fill)
