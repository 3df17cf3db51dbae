"""Real recordings that are cut, or have a byte changed."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from stress.target import CALM, Target, require, setups_of
from testbed.hotwick import Hotwick
from testbed.runtimes import Runtime


def _samples_in(hotwick: Hotwick, path: Path) -> Counter[str] | None:
    """None for a clear error."""
    export = hotwick.run("export", path, "-f", "jsonl", "-e", "cpu", check=False)
    if export.returncode == 0:
        return Counter(export.stdout.splitlines())
    require(export.returncode == 1 and export.stderr.startswith("hotwick: "), repr(export))
    return None


def trial(runtimes: Sequence[Runtime], count: int, folder: Path) -> Iterator[str]:
    hotwick, dice, damaged = Hotwick(folder), random.Random(1), folder / "damaged.wick"
    for runtime in runtimes:
        with Target(setups_of(runtime)[0], CALM, folder) as target:
            recording = hotwick.attach(target, "-e", "all", "-i", "1ms", "-d", "2500ms").path
        content, whole = recording.read_bytes(), _samples_in(hotwick, recording)
        assert whole, f"{recording} has no samples"
        places = dice.sample(range(len(content)), min(len(content), count // len(runtimes) // 2))
        refused = 0
        for place in places:
            changed = bytes([content[place] ^ dice.randrange(1, 256)])
            for variant in (content[:place], content[:place] + changed + content[place + 1:]):
                damaged.write_bytes(variant)
                samples = _samples_in(hotwick, damaged)
                refused += samples is None
                require((samples or Counter()).total() <= whole.total(),
                        f"damage at byte {place} has made samples up")
        yield (f"{runtime.name}: cut and changed at {len(places):,} of {len(content):,} bytes; "
               f"{2 * len(places) - refused:,} opened, and {refused} were refused clearly")
