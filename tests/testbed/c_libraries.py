"""Programs under glibc 2.17, from conda-forge, and under musl. A launcher takes the place of the
first word of a workload's command."""

import re
import shutil
import tempfile
from pathlib import Path

from testbed.cache import cached_folder
from testbed.paths import CACHE, WORKLOADS
from testbed.process import Argument, run
from testbed.runtimes import Dotnet, Runtime

OLD_GLIBC = CACHE / "glibc-2.17/x86_64-conda-linux-gnu/sysroot"
_OLD_LIBRARIES = OLD_GLIBC / "lib64"
_OLD_LOADER = _OLD_LIBRARIES / "ld-linux-x86-64.so.2"

# Alpine's compiler passes that option by itself.
MUSL_COMPILER = ("musl-gcc", "-Wl,--eh-frame-hdr")
_MUSL_PACK = "Microsoft.NETCore.App.Runtime.linux-musl-x64"
_PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
<PropertyGroup><TargetFramework>net{major}.0</TargetFramework></PropertyGroup>
<ItemGroup><PackageDownload Include="{pack}" Version="[{version}]"/></ItemGroup></Project>"""


def newest_glibc_needed(path: Path) -> tuple[int, ...]:
    needs = run(["readelf", "--version-info", path]).stdout.partition("Version needs")[2]
    return max(tuple(map(int, version.split(".")))
               for version in re.findall(r"Name: GLIBC_([\d.]+)", needs))


def old_glibc_compiler() -> list[Argument]:
    return ["cc", f"--sysroot={OLD_GLIBC}", f"-B{OLD_GLIBC}/usr/lib64", f"-L{OLD_GLIBC}/usr/lib64",
            f"-Wl,--dynamic-linker={_OLD_LOADER},--disable-new-dtags,-rpath={_OLD_LIBRARIES}"]


def old_glibc_launcher(runtime: Runtime) -> Path | None:
    """None if the runtime itself needs a later glibc."""
    is_jvm = runtime.family == "jdk"
    name, core = ("bin/java", "libjvm.so") if is_jvm else ("dotnet", "libcoreclr.so")
    if any(newest_glibc_needed(path) > (2, 17) for path in runtime.home.rglob(core)):
        return None

    def fill(home: Path) -> None:
        # A launcher looks for its runtime around itself.
        run(["cp", "--archive", "--symbolic-link", f"{runtime.home}/.", home])
        (home / name).unlink()
        shutil.copy(runtime.home / name, home / name)
        paths = run(["patchelf", "--print-rpath", home / name]).stdout.strip()
        paths = paths.replace("$ORIGIN", str((runtime.home / name).parent))
        run(["patchelf", "--set-interpreter", _OLD_LOADER, "--force-rpath",
             "--set-rpath", f"{_OLD_LIBRARIES}:{paths}", home / name])

    return cached_folder(f"{runtime.name}-glibc-2.17", str(runtime.home), fill) / name


def _musl_pack(dotnet: Dotnet, version: str) -> Path | None:
    packages = CACHE / "musl-dotnet"
    pack = packages / _MUSL_PACK.lower() / version / "runtimes/linux-musl-x64"
    if not pack.exists():
        with tempfile.TemporaryDirectory() as folder:
            project = Path(folder, "fetch.csproj")
            project.write_text(_PROJECT.format(major=dotnet.version, pack=_MUSL_PACK,
                                               version=version))
            run([dotnet.host, "restore", project, "--packages", packages,
                 "--disable-build-servers"], check=False,
                env={"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0"})
    return pack if pack.exists() else None


def musl_launcher(dotnet: Dotnet) -> Path | None:
    """Of Microsoft's build for musl of the same version. None if NuGet does not give that."""
    version = max(dotnet.home.glob(f"shared/Microsoft.NETCore.App/{dotnet.version}.*")).name
    pack = _musl_pack(dotnet, version)
    if pack is None:
        return None
    parts = [pack / "native", *pack.glob("lib/*")]
    shims, main = (WORKLOADS / "native" / name for name in ("musl_shims.c", "musl_dotnet.c"))

    def fill(home: Path) -> None:
        framework = home / "shared/Microsoft.NETCore.App" / version
        for part in parts:
            shutil.copytree(part, framework, dirs_exist_ok=True)
        (home / "host/fxr" / version).mkdir(parents=True)
        (home / "libhostfxr.so").symlink_to((framework / "libhostfxr.so").relative_to(home))
        for name in ("libstdc++.so.6", "libgcc_s.so.1"):
            (home / name).symlink_to(run(["cc", f"-print-file-name={name}"]).stdout.strip())
        # libstdc++ asks for glibc's loader by this name.
        run([*MUSL_COMPILER, "-shared", "-fPIC", "-O2", "-o", home / _OLD_LOADER.name, shims])
        run([*MUSL_COMPILER, "-o", home / "dotnet", main, f"-L{home}", "-lhostfxr",
             "-Wl,-rpath=$ORIGIN,--unresolved-symbols=ignore-in-shared-libs"])

    inputs = "\n".join([version, *MUSL_COMPILER, shims.read_text(), main.read_text()])
    return cached_folder(f"{dotnet.name}-musl", inputs, fill) / "dotnet"
