"""A daemon that can match only the processes that are started with its mark."""

import os
import re
import signal
import uuid
from pathlib import Path

from testbed.clickhouse import fetch
from testbed.paths import HOTWICK
from testbed.process import Process

DIRECT = {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}


class Daemon:
    def __init__(self, home: Path) -> None:
        self.folder = home / "profiles"
        self.config = home / "daemon.toml"
        self._mark = uuid.uuid4().hex
        self._process: Process | None = None

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def process(self) -> Process:
        assert self._process is not None
        return self._process

    @property
    def url(self) -> str:
        return str(re.findall(r"(http://127\.0\.0\.1:\d+)/metrics", self.process.stderr)[0])

    def marked(self, service: str | None = None, attributes: str = "") -> dict[str, str]:
        """The environment of a process that it is to record."""
        return {"HOTWICK_MARK": self._mark, "OTEL_SERVICE_NAME": service or "",
                "OTEL_RESOURCE_ATTRIBUTES": attributes}

    def configure(self, *, rule: str = "", rest: str = "", **top: str | None) -> None:
        """`rule` is more lines of its one rule, and `rest` more tables. None is a key's default."""
        keys: dict[str, str | None] = {"folder": self.folder.name, "listen": "127.0.0.1:0",
                                       "segment": "1s", "min_age": "0s", "interval": "5ms", **top}
        self.config.write_text(
            "".join(f'{key} = "{value}"\n' for key, value in keys.items() if value is not None)
            + f'[[rule]]\nenvironment = {{ HOTWICK_MARK = "{self._mark}" }}\n{rule}\n{rest}\n')

    def start(self, env: dict[str, str] | None = None) -> None:
        self.kill()
        self._process = Process([HOTWICK, "daemon", "--config", self.config],
                                env={**DIRECT, **(env or {})})
        self._process.wait_for("is ready")

    def stop(self) -> None:
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(check=True)

    def kill(self) -> None:
        if self._process is not None:
            self._process.close()

    def metric(self, name: str, label: str = "") -> int:
        """The sum of the series of hotwick_NAME that have `label` as a value."""
        rows = re.findall(rf"^hotwick_{name}(\{{.*\}})? (\d+)$",
                          fetch(f"{self.url}/metrics").decode(), re.MULTILINE)
        assert rows, name
        return sum(int(value) for labels, value in rows if not label or f'"{label}"' in labels)

    def wait_for_metric(self, name: str, least: int, label: str = "") -> None:
        self.process.wait_until(lambda: self.metric(name, label) >= least, f"{least} of {name}")

    def wait_for_segments(self, count: int) -> None:
        """That many more."""
        self.wait_for_metric("segments_written_total",
                             self.metric("segments_written_total") + count)

    def wait_until_sent(self) -> None:
        self.process.wait_until(lambda: self.metric("spool_segments") == 0, "an empty spool")

    def segments(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*/*.wick"), key=lambda path: path.name)

    def spool(self, backend: str, segments: list[Path]) -> None:
        """Leaves these for the next start, as if the back end had been down."""
        spool = self.folder / ".spool" / backend
        spool.mkdir(parents=True, exist_ok=True)
        for segment in segments:
            os.link(segment, spool / f"{segment.name.rpartition('_')[0]}_0.wick")
