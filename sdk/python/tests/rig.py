"""The real server, and a proxy before it that can spoil a request."""

import json
import os
import subprocess
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import Future
from decimal import Decimal
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[3]
PATIENCE = 60


def eventually(found: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (result := found()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def behind(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Server:
    def __init__(self, binary: Path, data: Path) -> None:
        self._command = [str(binary), "--data", str(data)]
        self._log = data.with_suffix(".log")
        self.key = self.run("keys", "create", "--role", "agent").strip()
        self.start()

    def run(self, *args: str, given: str = "") -> str:
        done = subprocess.run([*self._command, *args], input=given, capture_output=True, text=True, env={})
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(self) -> None:
        with self._log.open("w") as log:
            self._process = subprocess.Popen([*self._command, "serve", "--listen", "127.0.0.1:0"], stderr=log, env={})
        said = eventually(lambda: [line for line in self._log.read_text().split("\n")[:-1] if '"listening"' in line])
        self.url: str = json.loads(said[0])["address"]

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    def ratify(self, mandate: str) -> None:
        self.run("ratify", "-", "--yes", given=mandate)

    def govern(self) -> None:
        self.run("tools", "register", str(ROOT / "examples/refunds/tools.json"))
        self.run("ratify", str(ROOT / "examples/refunds/refunds.yaml"), "--yes")

    def column(self, sql: str) -> list[Any]:
        return [row[0] for row in json.loads(self.run("query", "--json", sql))["rows"]]

    def judged(self) -> list[Any]:
        return [json.loads(text, parse_float=Decimal) for text in self.column("SELECT arguments FROM decisions ORDER BY seq")]

    def outcomes(self, count: int) -> list[str]:
        """In the order of their calls."""
        sql = "SELECT o.status FROM outcomes o JOIN decisions d USING (decision_id) ORDER BY d.seq"
        return eventually(lambda: found if len(found := self.column(sql)) >= count else [])

    def pending(self) -> str:
        found = eventually(lambda: json.loads(self.run("escalations", "list", "--json"))["escalations"])
        return str(found[0]["escalation_id"])

    def resolve(self, how: str, reason: str = "Fine.") -> None:
        self.run("escalations", how, self.pending(), "--reason", reason)


Reply = tuple[int, bytes, dict[str, str]]

# A fault takes the place of one request, and may pass it on to the server. With None, the connection is cut.
Fault = Callable[[Callable[[], Reply]], Reply | None]


def answer(status: int, body: str = "", headers: dict[str, str] | None = None) -> Fault:
    return lambda _: (status, body.encode(), headers or {})


def rewrite(old: str, new: str, status: int = 200) -> Fault:
    return lambda forward: (status, forward()[1].replace(old.encode(), new.encode(), 1), {})


def lose_reply(forward: Callable[[], Reply]) -> None:
    forward()


class Proxy(ThreadingHTTPServer):
    """Its faults and the bodies that it has seen are listed by the last segment of the path."""

    request_queue_size = 128

    def __init__(self, real: Server) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.real, self.url = real, f"http://127.0.0.1:{self.server_port}"
        self.faults: dict[str, deque[Fault]] = defaultdict(deque)
        self.sent: dict[str, list[Any]] = defaultdict(list)
        self.traces: dict[str, list[str | None]] = defaultdict(list)
        self.release = threading.Event()

    def hang(self, _: object) -> None:
        self.release.wait(PATIENCE)

    def handle_error(self, *_: object) -> None:
        """The client sees a cut connection, as when the server is down."""


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

        def forward() -> Reply:
            connection = HTTPConnection(self.server.real.url.removeprefix("http://"))
            try:
                connection.request(self.command, self.path, body or None, dict(self.headers))
                got = connection.getresponse()
                return got.status, got.read(), {}
            finally:
                connection.close()

        route = self.path.partition("?")[0].rpartition("/")[2]
        self.server.sent[route].append(json.loads(body or "null"))
        self.server.traces[route].append(self.headers["traceparent"])
        faults = self.server.faults[route]
        reply = faults.popleft()(forward) if faults else forward()
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply[0])
        for name, text in {"Content-Length": str(len(reply[1])), **reply[2]}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(reply[1])

    do_GET = do_POST

    def log_message(self, *_: object) -> None:
        pass


def run(*command: str | Path, **env: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
