"""Turns trials into Markdown."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from command import markdown_table
from peers import Contest
from trial import Load, Trial

DEPTHS = (20, 200)
INTERVALS_MS = (10, 1)
OURS = "hotwick"
QUIET_LOSS = 0.05  # Of an unprofiled thread's time; a quiet machine takes about 0.01.

# A figure from a trial's load above the baseline, and its samples a second.
Metric = Callable[[Load, float], float]
METRICS: dict[str, Metric] = {
    "Pause per sample (µs)": lambda load, rate: 1e6 * load.lost / rate,
    "All CPU per sample (µs)": lambda load, rate: 1e6 * (load.lost + load.elsewhere) / rate,
    "Overhead: time that the busy thread lost (%)": lambda load, _: 100 * load.lost,
    "Samples a second": lambda _, rate: rate,
}


@dataclass
class Results:
    contest: Contest
    baselines: list[Load] = field(default_factory=list)
    # By the profiler's name, the interval and the depth.
    trials: dict[tuple[str, int, int], list[Trial]] = field(
        default_factory=lambda: defaultdict(list))

    def values(self, metric: Metric, name: str, interval_ms: int, depth: int) -> list[float]:
        lost = median(load.lost for load in self.baselines)
        elsewhere = median(load.elsewhere for load in self.baselines)
        return [metric(Load(trial.load.lost - lost, trial.load.elsewhere - elsewhere), trial.rate)
                for trial in self.trials.get((name, interval_ms, depth), [])]

    def attach_ms(self, name: str) -> list[float]:
        return [1000 * trial.attach_seconds
                for key, trials in self.trials.items() if key[0] == name for trial in trials]


def number(value: float) -> str:
    return f"{value:.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def summary(values: Sequence[float]) -> str:
    if len(values) < 2:
        return number(values[0]) if values else "n/a"
    return f"{number(median(values))} ({number(min(values))} to {number(max(values))})"


def _ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    if not theirs:
        return "n/a"
    if min(median(ours), median(theirs)) <= 0:
        return "below the noise"
    return f"{median(ours) / median(theirs):.2f}"


def ratio_table(title: str, rows: dict[str, dict[str, list[float]]]) -> str:
    """`rows` holds each profiler's values for each row's label."""
    names = list(next(iter(rows.values())))
    peers = [name for name in names if name != OURS]
    header = [title, *names, *(f"{OURS} / {peer}" for peer in peers)]
    lines = []
    for label, values in rows.items():
        lines.append([label, *(summary(values[name]) for name in names),
                      *(_ratio(values[OURS], values[peer]) for peer in peers)])
    return markdown_table(header, lines)


def render(results: Results) -> str:
    names = [profiler.name for profiler in results.contest.profilers]
    noise = summary([100 * load.lost for load in results.baselines])
    parts = [f"### {results.contest.runtime.name}",
             " ".join([*(f"{note}." for note in results.contest.notes),
                       f"Unprofiled, the busy thread lost {noise}% of its time."])]
    if median(load.lost for load in results.baselines) > QUIET_LOSS:
        parts.append("**The machine was too busy for these figures to mean anything.**")
    for title, metric in METRICS.items():
        parts.append(ratio_table(title, {
            f"{interval} ms, depth {depth}":
                {name: results.values(metric, name, interval, depth) for name in names}
            for interval in INTERVALS_MS for depth in DEPTHS}))
    parts.append(ratio_table("Attach (ms)", {
        "until sampling runs": {name: results.attach_ms(name) for name in names}}))
    return "\n\n".join(parts)
