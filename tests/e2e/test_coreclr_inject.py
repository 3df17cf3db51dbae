"""`inject` makes a value of whatever type a .NET method returns, and any exception it can see."""

import re

import pytest


@pytest.fixture
def inject(dotnet, hotwick):
    """Gives each method's outcome, and the process."""
    def launch(methods, *fault):
        command = dotnet.workload("Faults", methods.partition(".")[0])
        process = hotwick.run("inject", methods, *fault, "--allow-changes", "--", *command,
                              check=False)
        return dict(re.findall(r"^GIVES (\w+)=(.*)", process.stdout, re.MULTILINE)), process

    return launch


def test_a_number_fits_many_types(inject):
    outcomes, _ = inject("Numbers.*", "--return", 6)
    assert outcomes.pop("ForeignEnum") == "Saturday"
    assert len(outcomes) == 12
    assert set(outcomes.values()) == {"6"}


@pytest.mark.parametrize("methods, value, expected", [
    ("Levels.*", ["Low"], {"Plain": "Low", "Later": "Low"}),
    ("Nothings.*", ["null"], {"String": "null", "Nullable": "null", "Later": "null"}),
    ("Voids.*", [], {"Plain": "null", "Later": "done", "Soon": "done"}),
    ("Outs.TryFind", ["false"], {"Use": "False null True 4"}),
])
def test_returns(inject, methods, value, expected):
    assert inject(methods, "--return", *value)[0] == expected


def test_a_value_that_does_not_fit_is_refused(inject):
    outcomes, process = inject("Misfits.*", "--return", 256)
    assert [name for name, value in outcomes.items() if value == "256"] == ["Fits"]
    refused = re.findall(r"cannot probe Misfits\.(\w+)", process.stderr)
    assert sorted(refused) == ["Byte", "Generic", "Reference", "Struct", "Void"]


@pytest.mark.parametrize("exception", [
    "System.TimeoutException", "System.ArgumentNullException", "Faults.OwnException"])
def test_an_async_method_puts_the_exception_in_its_task(inject, exception):
    outcomes, _ = inject("Throwers.*", "--throw", exception, "--message", "très 🔥")
    thrown = f"{exception.rpartition('.')[2]}: très 🔥"
    assert outcomes == {"Plain": f"call {thrown}", "Later": f"task {thrown}",
                        "Soon": f"task {thrown}"}


def test_an_exception_that_the_method_may_not_make_is_refused(inject):
    _, process = inject("Throwers.Plain", "--throw", "Faults.HiddenException")
    assert process.returncode == 1
    assert "cannot probe Throwers.Plain: the exception's class is not visible" in process.stderr
