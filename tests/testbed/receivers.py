"""Servers on the loopback address that stand in for Pyroscope and for an OpenTelemetry collector,
and one that stands between us and ClickHouse."""

import contextlib
import gzip
import http.client
import re
import ssl
import threading
import time
import urllib.error
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from testbed.profile import Stacks


@dataclass
class Request:
    path: str
    headers: Mapping[str, str]  # In lower case.
    body: bytes
    time: float = field(default_factory=time.monotonic)


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


Answer = Callable[[Request], Reply | None]  # None hangs up.


@contextlib.contextmanager
def serve(answer: Answer, certificate: Path | None = None) -> Iterator[str]:
    """Gives its URL. `certificate` has its key too."""
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = {name.lower(): value for name, value in self.headers.items()}
            reply = answer(Request(self.path, headers, body))
            if reply is None:
                return
            with contextlib.suppress(OSError):
                self.send_response(reply.status)
                for name, value in (*reply.headers.items(), ("Content-Length", len(reply.body))):
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(reply.body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def forward(request: Request, url: str) -> Reply | None:
    headers = {name: value for name, value in request.headers.items() if name.startswith("content")}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    onward = urllib.request.Request(url + request.path, request.body, headers)
    try:
        with opener.open(onward) as reply:
            return Reply(body=reply.read())
    except urllib.error.HTTPError as error:
        return Reply(error.code, error.read())
    except (OSError, http.client.HTTPException):
        return None


def _varints(data: bytes, at: int = 0) -> Iterator[tuple[int, int]]:
    """Each with the place after it."""
    number = shift = 0
    for place in range(at, len(data)):
        number, shift = number | (data[place] & 127) << shift, shift + 7
        if data[place] < 128:
            yield number, place + 1
            number = shift = 0


def _fields(message: bytes) -> dict[int, list[Any]]:
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(message):
        numbers = _varints(message, at)
        (key, _), (number, at) = next(numbers), next(numbers)
        assert key & 7 in (0, 2)
        fields[key >> 3].append(message[at:at + number] if key & 7 else number)
        at += number if key & 7 else 0
    return fields


@dataclass
class Push:
    id: str
    labels: dict[str, str]
    time_ms: int
    stacks: dict[str, Stacks]  # By the profile's type.


def read_push(request: Request) -> Push:
    """Holds it to the rules and the default limits of Pyroscope's push.v1."""
    assert request.path == "/push.v1.PusherService/Push"
    assert request.headers["content-type"] == "application/proto"
    (series,) = map(_fields, _fields(request.body)[1])
    pairs = [(pair[1][0].decode(), pair[2][0].decode()) for pair in map(_fields, series[1])]
    labels = dict(pairs)
    (raw,) = map(_fields, series[2])
    assert re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", raw[2][0].decode())
    unpacked = gzip.decompress(raw[1][0])
    profile = _fields(unpacked)
    assert labels["service_name"] and len(unpacked) < 2e6 and len(profile[2]) <= 16000
    assert -3600 < profile[9][0] / 1e9 - time.time() < 600 and profile[12][0] > 0
    texts = [text.decode() for text in profile[6]]
    functions = {each[1][0]: texts[each[2][0]] for each in map(_fields, profile[5])}
    places = {each[1][0]: functions[_fields(each[4][0])[1][0]] for each in map(_fields, profile[4])}
    *units, period = (f"{texts[each[1][0]]}:{texts[each[2][0]]}"
                      for each in map(_fields, profile[1] + profile[11]))
    stacks = {f"{labels['__name__']}:{unit}:{period}": Stacks() for unit in units}
    for sample in map(_fields, profile[2]):
        names = [name for name, _ in pairs] + [texts[_fields(each)[1][0]] for each in sample[3]]
        assert len(set(names)) == len(names) <= 30, names
        assert all(re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]*", name) for name in names), names
        stack = tuple(places[place] for place, _ in _varints(sample[1][0]))[::-1]
        assert len(stack) <= 1000
        for totals, (value, _) in zip(stacks.values(), _varints(sample[2][0]), strict=True):
            totals[stack] += value
    return Push(raw[2][0].decode(), labels, profile[9][0] // 10**6, stacks)
