"""`log` finds .NET's variables wherever the compiler has put them, through any portable PDB."""

import shutil
from pathlib import Path

import pytest

from testbed.cache import cached_folder
from testbed.paths import WORKLOADS
from testbed.probing import Probe, line_of
from testbed.process import run


def line(mark, source="Variables.cs"):
    return line_of(WORKLOADS / "dotnet" / source, f"line: {mark}")


@pytest.fixture
def log(hotwick):
    def launch(command, mark, text, *options):
        source = Path(command[1]).with_suffix(".cs").name
        return Probe(hotwick.run("log", f"{source}:{line(mark, source)}", text, "--json", *options,
                                 "--", *command, check=False))

    return launch


def texts_of(probe):
    assert probe.process.returncode == 0, probe.process
    return [hit["text"] for hit in probe.hits]


@pytest.fixture
def debug_build(dotnet):
    return dotnet.debug_workload("Variables")


@pytest.fixture(params=["release", "debug"])
def build(request, dotnet, debug_build):
    return debug_build if request.param == "debug" else dotnet.workload("Variables")


CASES = [
    ("plain", "{count} {arg1} {total} {index} {rate} {Owner} {shop}", "5 tea 15 4 3 Ada corner"),
    ("async", "{count} {kept} {fresh} {rate} {this.Owner}", "6 7 21 3 Ada"),
    ("second turn", "{turn}", "5"),
    ("lambda", "{given} {inner} {outer} {count} {rate}", "1 20 14 8 3"),
    ("captured", "{inner} {outer} {count} {turn}", "20 14 8 0"),
    ("local function", "{given} {doubled} {count} {rate}", "1 16 8 3"),
    ("async lambda", "{given} {sum} {count} {rate}", "1 10 9 3"),
    ("iterator", "{first} {next} {rate}", "10 13 3"),
    ("struct", "{by} {before.Left} {Left} {this.Left}", "12 11 23 23"),
    ("references", "{count} {last} {numbers[0]} {shop}", "14 16 15 corner"),
    ("catch", "{error.Message} {count}", "bad 17"),
    ("finally", "{count}", "17"),
]


@pytest.mark.parametrize("mark, text, expected", CASES, ids=[case[0] for case in CASES])
def test_variables(log, build, mark, text, expected):
    assert texts_of(log(build, mark, text)) == [expected]


NEWER_CASES = [
    ("top level", "{port} {args.Length} {store.name}", ["80 0 corner"]),
    ("two methods", "{port}", ["80", "80"]),
    ("primary constructor", "{name} {this.rate} {item.Name} {thing.Count}", ["corner 3 tea 2"]),
    ("static lambda", "{each}", ["4"]),
    ("async iterator", "{first} {next} {rate}", ["5 8 3"]),
]


@pytest.mark.parametrize("mark, text, expected", NEWER_CASES, ids=[case[0] for case in NEWER_CASES])
def test_newer_forms(dotnet, log, mark, text, expected):
    assert texts_of(log(dotnet.workload("TopLevel"), mark, text)) == expected


def test_a_collectible_copy_is_refused(dotnet, log):
    probe = log(dotnet.workload("TopLevel", "copy"), "primary constructor", "{name}")
    assert texts_of(probe) == ["corner"]
    assert "cannot probe Store.Price: its assembly is collectible" in probe.process.stderr


def test_a_generic_method(dotnet, log):
    probe = log(dotnet.workload("Variables"), "generic", "{item} {items[0]}")
    assert texts_of(probe) == ["word word", "13 13"]


def test_an_async_method_has_its_own_name(dotnet, log):
    [hit] = log(dotnet.workload("Variables"), "async", "here", "--when", "kept == 7").hits
    assert hit["method"] == "Variables.Later"


def test_a_local_that_only_a_debug_build_has(dotnet, log, debug_build):
    assert texts_of(log(debug_build, "fleeting", "{fleeting}")) == ["16"]
    refused = log(dotnet.workload("Variables"), "fleeting", "{fleeting}").process
    assert refused.returncode == 1
    assert "`fleeting`" in refused.stderr and "an optimised build drops" in refused.stderr


def test_a_local_that_is_out_of_scope(log, debug_build):
    refused = log(debug_build, "after the loop", "{index}").process
    assert refused.returncode == 1
    assert "cannot probe Variables.Plain: it has no argument, local or field" in refused.stderr


def test_a_line_without_code(dotnet, log):
    refused = log(dotnet.workload("Variables"), "empty", "here").process
    assert refused.returncode == 1
    assert f"and {line('after the loop')}" in refused.stderr


@pytest.mark.parametrize("pdb", ["missing", "of another build"])
def test_without_its_pdb(dotnet, log, tmp_path, pdb):
    host, assembly = dotnet.workload("Variables")
    shutil.copytree(Path(assembly).parent, tmp_path / "app")
    if pdb == "missing":
        (tmp_path / "app/Variables.pdb").unlink()
    else:
        other = Path(dotnet.workload("Fields")[1]).with_suffix(".pdb")
        shutil.copy(other, tmp_path / "app/Variables.pdb")
    refused = log([host, tmp_path / "app/Variables.dll"], "plain", "{total}").process
    assert refused.returncode == 1
    assert "These have none: Variables." in refused.stderr


PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
  <OutputType>Exe</OutputType><TargetFramework>net{version}.0</TargetFramework>
  <PublishSingleFile>true</PublishSingleFile><SelfContained>false</SelfContained>
  <EnableSingleFileAnalyzer>false</EnableSingleFileAnalyzer>
</PropertyGroup></Project>"""


def test_a_single_file_program(dotnet, hotwick):
    source = WORKLOADS / "dotnet/TopLevel.cs"
    env = {"DOTNET_ROOT": str(dotnet.home), "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
           "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true"}

    def publish(folder):
        shutil.copy(source, folder)
        (folder / "App.csproj").write_text(PROJECT.format(version=dotnet.version))
        run([dotnet.host, "publish", "--disable-build-servers", "--source", folder, "-o", "out"],
            cwd=folder, env=env)

    key = f"{dotnet.home}\n{PROJECT}\n{source.read_text()}"
    folder = cached_folder(f"{dotnet.name}-single-file", key, publish)
    probe = Probe(hotwick.run("log", f"TopLevel.cs:{line('top level', 'TopLevel.cs')}", "{port}",
                              "--json", "--", folder / "out/App", env=env))
    assert texts_of(probe) == ["80"]
