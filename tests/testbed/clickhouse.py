"""Real ClickHouse servers on the loopback address. `need_clickhouse` of scripts/lib/setup.sh
installs them."""

import contextlib
import random
import signal
import socket
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from testbed.paths import CACHE
from testbed.process import TIMEOUT_SECONDS, Process

CLUSTER = "profiles"
_SERVER = CACHE / "clickhouse/usr/sbin/clickhouse-server"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

_CONFIG = """<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{http}</http_port>
  <tcp_port>{tcp}</tcp_port>
  <path>{folder}/data/</path>
  <tmp_path>{folder}/tmp/</tmp_path>
  <users_config>users.xml</users_config>
  <default_profile>default</default_profile>
  <timezone>UTC</timezone>
  <mark_cache_size>5368709120</mark_cache_size>
  <remote_servers><{cluster}>{shards}</{cluster}></remote_servers>
</yandex>
"""
_SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
_USER = ("<{0}><password>{1}</password><networks><ip>127.0.0.1</ip></networks>"
         "<profile>default</profile><quota>default</quota></{0}>")
GUARDED_USER, GUARDED_PASSWORD = "guarded", "open sesame"
_USERS = ("<yandex><profiles><default/></profiles><quotas><default/></quotas><users>"
          f"{_USER.format('default', '')}{_USER.format(GUARDED_USER, GUARDED_PASSWORD)}"
          "</users></yandex>")


def fetch(url: str, body: bytes | None = None) -> bytes:
    with _DIRECT.open(url, body, timeout=TIMEOUT_SECONDS) as reply:
        return bytes(reply.read())


def ask(url: str, sql: str) -> str:
    try:
        return fetch(url, sql.encode()).decode().strip()
    except urllib.error.HTTPError as error:
        raise RuntimeError(f"{sql[:200]}: {error.read().decode()}") from None


def _free_ports(count: int) -> list[int]:
    """Below the kernel's own range, so that no connection takes one while its server is down."""
    ports: list[int] = []
    while len(ports) < count:
        port = random.randrange(20000, 32000)
        with socket.socket() as trial, contextlib.suppress(OSError):
            trial.bind(("127.0.0.1", port))
            ports += [] if port in ports else [port]
    return ports


class Shard:
    def __init__(self, folder: Path, http: int, tcp: int, all_tcp: list[int]) -> None:
        self.url = f"http://127.0.0.1:{http}"
        self._config = folder / "config.xml"
        self._process: Process | None = None
        folder.mkdir(parents=True)
        (folder / "users.xml").write_text(_USERS)
        self._config.write_text(_CONFIG.format(http=http, tcp=tcp, folder=folder, cluster=CLUSTER,
                                               shards="".join(map(_SHARD.format, all_tcp))))

    @property
    def process(self) -> Process:
        assert self._process is not None
        return self._process

    def start(self) -> None:
        if not _SERVER.exists():
            raise FileNotFoundError(f"{_SERVER} is absent: scripts/test installs it")
        self._process = Process([_SERVER, f"--config-file={self._config}"], cwd=self._config.parent)
        self._process.wait_until(self._answers, "ClickHouse")

    def kill(self) -> None:
        if self._process is not None:
            self._process.send_signal(signal.SIGKILL)
            self._process.close()

    def _answers(self) -> bool:
        with contextlib.suppress(OSError):
            return fetch(self.url) == b"Ok.\n"
        return False


@contextlib.contextmanager
def cluster(folder: Path, size: int = 2) -> Iterator[list[Shard]]:
    ports = _free_ports(2 * size)
    shards = [Shard(folder / f"shard-{n + 1}", ports[n], ports[size + n], ports[size:])
              for n in range(size)]
    with contextlib.ExitStack() as running:
        for shard in shards:
            running.callback(shard.kill)
            shard.start()
        yield shards


def init_arguments(shards: list[Shard]) -> list[str]:
    return ["fleet", "init", "--cluster", CLUSTER, *(f"--url={shard.url}" for shard in shards)]
