"""Probes in classes that another Java agent edits too."""

import zipfile

import pytest

from testbed.probing import Probe, ask

ANSWER = "Meddler$Work.answer"


@pytest.fixture
def edited(jvm, tmp_path):
    """The command for Meddler.java, as its own agent."""
    def command(edits):
        agent = tmp_path / "agent.jar"
        with zipfile.ZipFile(agent, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: Meddler\n"
                         "Can-Retransform-Classes: true\nCan-Redefine-Classes: true\n")
        return jvm.workload("Meddler", flags=[f"-javaagent:{agent}={edits}"])

    return command


@pytest.mark.parametrize("edits", ["loading", "always"])
def test_another_agents_edit_is_kept(edited, start, probe, edits):
    target = start(edited(edits))
    probing = probe(target, "trace", ANSWER, "--args")
    assert ask(target, "call") == ask(target, "retransform") == ask(target, "redefine") == "edited"
    assert [hit["result"] for hit in probing.stop().hits] == [0x4321] * 3
    assert ask(target, "call") == "edited"
    assert "stays in" not in probing.process.stderr


def test_an_edit_that_would_be_lost_is_a_refusal(edited, start, hotwick):
    target = start(edited("once"))
    refusal = hotwick.run("trace", ANSWER, "-d", "20s", "--pid", target.pid, check=False)
    assert refusal.returncode == 1, refusal
    assert f"cannot probe {ANSWER}: another agent" in refusal.stderr
    assert ask(target, "call") == "edited"


def test_an_edit_that_is_made_under_a_probe_outlives_it(edited, start, probe):
    target = start(edited("never"))
    probing = probe(target, "trace", ANSWER, "--args")
    assert (ask(target, "call"), ask(target, "replace")) == ("original", "edited")
    assert [hit["result"] for hit in probing.stop().hits] == [0x1234, 0x4321]
    assert ask(target, "call") == "edited"


@pytest.mark.parametrize("edits", ["loading", "always", "once"])
def test_another_agents_edit_is_kept_at_a_launch(edited, hotwick, start, edits):
    target = start([hotwick.path, "trace", ANSWER, "--args", "--limit", 1, "--json", "--",
                    *edited(edits)])
    assert ask(target, "call") == "edited"
    assert Probe(target).wait_for_hits(1)[0]["result"] == 0x4321
    target.wait_until(lambda: Probe(target).summaries, "the probe's end")
    assert ask(target, "call") == "edited"
    assert target.wait() == 0
