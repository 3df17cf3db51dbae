"""Measures what recording every event costs Tomcat and ASP.NET Core under wrk.

docs/performance.md describes the method.
"""

import sys
from collections.abc import Iterator

from command import at_least, describe_machine, find_contests, markdown_table, new_parser, run_main
from profilers import Sampler, recording
from programs import Server, server_of
from twins import NOTHING, estimate, take_turns

USUAL_KINDS = ("all", "cpu", "cpu --trigger perf")


def _sampler(kind: str) -> Sampler | None:
    if kind == NOTHING:
        return None
    return lambda pid, output: recording(pid, "-e", *kind.split(), "-o", str(output))


def _rows(server: Server, kinds: list[str], count: int) -> Iterator[list[str]]:
    print(f"{server.name} on {server.runtime.name}", file=sys.stderr)
    for kind, turns in take_turns(server, {kind: _sampler(kind) for kind in kinds}, count).items():
        label = kind if kind == NOTHING else f"`-e {kind}`"
        yield [f"{server.name}, {server.runtime.name}, {label}",
               estimate([turn.cpu for turn in turns]), estimate([turn.ours for turn in turns])]


def main() -> None:
    parser = new_parser("bench/events", __doc__)
    parser.add_argument("-e", "--events", action="append", metavar="EVENTS",
                        help="as for `hotwick record`, perhaps with more of its options; "
                        f"may be repeated (default: {'; '.join(USUAL_KINDS)})")
    parser.add_argument("--turns", type=at_least(2), default=12, metavar="N",
                        help="the turns of each kind (default: 12, about 18 minutes)")
    options = parser.parse_args()
    contests, notes = find_contests(options)
    heading = f"{describe_machine()} Means of {options.turns}, with twice their standard error."
    rows: list[list[str]] = []
    for contest in contests:
        server = server_of(contest.runtime)
        if obstacle := server.obstacle():
            notes.append(f"{server.name} skipped: {obstacle}.")
        else:
            rows += _rows(server, [*(options.events or USUAL_KINDS), NOTHING], options.turns)
    header = ["Recording", "CPU added to a request (%)", "Of that, our threads and recorder"]
    print(heading, *notes, markdown_table(header, rows), sep="\n\n")


if __name__ == "__main__":
    run_main("bench/events", main)
