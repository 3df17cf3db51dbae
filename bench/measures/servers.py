"""What sampling the CPU does to the requests and the latency of Tomcat and ASP.NET Core."""

import sys
from collections.abc import Iterator
from statistics import median

from command import markdown_table
from peers import Contest
from profilers import FlightRecorder, Profiler, Sampler, Session
from programs import Server, server_of
from tables import number
from twins import NOTHING, estimate, take_turns

INTERVAL_MS = 10  # The default of each profiler that has a choice.


def _sampler(profiler: Profiler) -> Sampler:
    interval_ms = profiler.only_interval_ms or INTERVAL_MS
    return lambda pid, output: profiler.sampling(Session(pid, interval_ms, output))


def _rows(server: Server, contest: Contest, rounds: int) -> Iterator[list[str]]:
    print(f"{server.name} on {server.runtime.name}", file=sys.stderr)
    samplers: dict[str, Sampler | None] = {
        one.name: _sampler(one) for one in contest.profilers if not isinstance(one, FlightRecorder)}
    for name, turns in take_turns(server, {**samplers, NOTHING: None}, rounds).items():
        windows = [window for turn in turns for window in turn.recorded]
        yield [f"{server.name}, {server.runtime.name}, {name}",
               f"{median(window.rate for window in windows):,.0f}",
               estimate([turn.rate for turn in turns]),
               number(median(window.served.p99_ms for window in windows)),
               estimate([turn.p99 for turn in turns]), estimate([turn.cpu for turn in turns])]


def measure(contests: list[Contest], rounds: int) -> str:
    rows: list[list[str]] = []
    notes = []
    for contest in contests:
        server = server_of(contest.runtime)
        if obstacle := server.obstacle():
            notes.append(f"{server.name} skipped: {obstacle}.")
        else:
            rows += _rows(server, contest, rounds)
    header = ["Under wrk", "Requests a second", "Against the twin (%)", "p99 (ms)",
              "Against the twin (%)", "CPU added to a request (%)"]
    return "\n\n".join([*notes, markdown_table(header, rows)])
