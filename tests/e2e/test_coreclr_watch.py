"""`watch` sees each kind of .NET field, and names what it cannot see."""

import pytest

from testbed.probing import Probe


@pytest.fixture
def watch(dotnet, hotwick):
    def launch(field, *options, code=0):
        process = hotwick.run("watch", field, "--json", *options, "--", *dotnet.workload("Fields"),
                              check=False)
        assert process.returncode == code, process
        assert code != 0 or "15 1099511627777 second 3 20\n" in process.stdout
        return Probe(process)

    return launch


def changes_of(probe):
    return [(hit["old"], hit["value"]) for hit in probe.hits]


def point(x, y):
    return {"$type": "Point", "X": x, "Y": y}


CASES = {
    "Account.Balance": [(0, 10), (10, 15)],
    "Account.Opened": [(0, 1 << 40), (1 << 40, (1 << 40) + 1)],
    "Account.Depth": [(0, 2)],
    "Account.Flag": [(0, 1)],
    # A third write throws.
    "Account.Name": [(None, "first"), ("first", "second")],
    "Account.Home": [(point(0, 0), point(1, 2))],
    "Point.X": [(0, 1), (1, 3)],
    "Box.Item": [(None, "word"), (0, 1.5)],
    "Box.Last": [(point(0, 0), point(1, 2))],
}


@pytest.mark.parametrize("field", CASES)
def test_writes(watch, field):
    probe = watch(field)
    assert changes_of(probe) == CASES[field]
    assert {hit["field"] for hit in probe.hits} == {field}


def test_reads_of_a_property(watch):
    hits = watch("Account.Balance", "--reads").hits
    assert [(hit["access"], hit["value"], hit["stack"][-2:]) for hit in hits] == [
        (access, value, ["Fields.Main", f"Account.{accessor}_Balance"])
        for access, accessor, value in [("write", "set", 10), ("read", "get", 10),
                                        ("write", "set", 15), ("read", "get", 15)]]


def test_a_read_of_a_struct_that_has_no_address(watch):
    last = watch("Point.X", "--reads").hits[-1]
    assert (last["access"], last["value"]) == ("read", 3)


def test_a_condition_on_the_owner(watch):
    assert changes_of(watch("Point.X", "--when", "Y == 2 && this.X == 3")) == [(1, 3)]
    assert changes_of(watch("Account.Flag", "--when", 'Name == "second"')) == [(0, 1)]


def test_a_field_of_another_assembly(watch):
    probe = watch("System.Numerics.Vector2.Y", "--when", "value == 7 && this.X == 1")
    assert changes_of(probe) == [(2, 7)]


def test_writes_by_reference_and_by_reflection_are_named_as_unseen(watch):
    probe = watch("Account.Shared")
    assert changes_of(probe) == [(0, 1), (12, 20)]
    assert "Fields.Count takes the address of Shared" in probe.process.stderr
    assert "reflection" in probe.process.stderr


def test_a_primary_constructors_parameter_and_a_collectible_copy(dotnet, hotwick):
    probe = Probe(hotwick.run("watch", "Store.rate", "--json", "--",
                              *dotnet.workload("TopLevel", "copy")))
    assert changes_of(probe) == [(0, 3)]
    assert "cannot probe Store.rate: a collectible assembly has or uses it" in probe.process.stderr


@pytest.mark.parametrize("words, complaint", [
    (["Account.Limit"], "cannot probe Account.Limit: it is a constant"),
    (["Account.Balanse"], "Account.Balance"),
    (["Account.Flag", "--when", "Nmae == null"], "no field called `Nmae`"),
])
def test_refusals(watch, words, complaint):
    assert complaint in watch(*words, code=1).process.stderr
