"""The only input and output. A flow says what to send and when to pause, so that sync and async code share it."""

import asyncio
import contextvars
import os
import re
import threading
import time
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import httpx
from pydantic import SecretStr

from . import _trace
from ._errors import WritError

T = TypeVar("T")

DEFAULT_SERVER = "http://127.0.0.1:7433"


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes | None
    timeout: float


@dataclass(frozen=True)
class Reply:
    """With status 0 there was none, and the body says why."""

    status: int
    body: bytes
    retry_after: str = ""


# A flow yields a request and is sent its reply, or yields the seconds for which to pause.
Flow = Generator[Request | float, Reply, T]

_PAUSED = Reply(0, b"")


class Channel:
    """Settings and connections, for any number of threads, event loops and forks."""

    def __init__(self, server: str | None = None, api_key: str | None = None, timeout: float = 10, retries: int = 3) -> None:
        self._key = SecretStr((os.environ.get("WRIT_API_KEY", "") if api_key is None else api_key).strip())
        del api_key  # error reporters show a frame's variables
        if not re.fullmatch(r"[!-~]+", self._key.get_secret_value()):
            raise WritError("The API key is missing or is not one: set WRIT_API_KEY, or pass api_key.", "settings")
        self.server = (server or os.environ.get("WRIT_SERVER") or DEFAULT_SERVER).rstrip("/")
        if not _is_address(self.server):
            raise WritError(f"The server's address must look like {DEFAULT_SERVER}.", "settings")
        if not (0 < timeout < float("inf") and retries >= 0):
            raise WritError("timeout must be a number above 0, and retries at least 0.", "settings")
        self.timeout, self.retries = timeout, retries
        self._tls = httpx.create_ssl_context()
        self._pools: dict[int, httpx.Client] = {}  # by process
        self._async_pools: dict[asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, AsyncGenerator[None, None]]] = {}
        self._errands: set[threading.Thread] = set()

    def run(self, flow: Flow[T]) -> T:
        try:
            step = next(flow)
            while True:
                if isinstance(step, Request):
                    reply = self._send(step)
                else:
                    time.sleep(step)
                    reply = _PAUSED
                step = flow.send(reply)
        except StopIteration as done:
            return cast(T, done.value)

    async def arun(self, flow: Flow[T]) -> T:
        try:
            step = next(flow)
            while True:
                reply = await (self._asend(step) if isinstance(step, Request) else asyncio.sleep(step, _PAUSED))
                step = flow.send(reply)
        except StopIteration as done:
            return cast(T, done.value)

    def behind(self, errand: Callable[[], None]) -> None:
        """Runs errand on a thread, which `close` and the interpreter's exit wait for."""
        context = contextvars.copy_context()  # which holds the caller's trace

        def work() -> None:
            try:
                context.run(errand)
            finally:
                self._errands.discard(thread)

        thread = threading.Thread(target=work, name="writ", daemon=False)
        self._errands.add(thread)
        try:
            thread.start()
        except RuntimeError:  # the interpreter is exiting, or has no thread to spare
            work()

    def close(self) -> None:
        for thread in self._errands.copy():
            if thread.is_alive():
                thread.join()
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    async def aclose(self) -> None:
        if held := self._async_pools.get(asyncio.get_running_loop()):
            await held[1].aclose()
        await asyncio.to_thread(self.close)

    def _send(self, request: Request) -> Reply:
        pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), httpx.Client(**self._options()))
        try:
            return self._reply(pool.send(self._build(pool, request)))
        except httpx.HTTPError as error:
            return self._reply(error)

    async def _asend(self, request: Request) -> Reply:
        loop = asyncio.get_running_loop()
        if loop not in self._async_pools:
            self._forget_closed_loops()
            pool = httpx.AsyncClient(**self._options())
            self._async_pools[loop] = pool, self._hold(loop, pool)
            await anext(self._async_pools[loop][1])
        pool = self._async_pools[loop][0]
        try:
            return self._reply(await pool.send(self._build(pool, request)))
        except httpx.HTTPError as error:
            return self._reply(error)

    async def _hold(self, loop: asyncio.AbstractEventLoop, pool: httpx.AsyncClient) -> AsyncGenerator[None, None]:
        # Connections belong to one loop, and closing its generators is the only hook that a loop gives at its end.
        try:
            yield
        finally:
            self._async_pools.pop(loop, None)
            await pool.aclose()

    def _forget_closed_loops(self) -> None:
        for loop in self._async_pools.copy():
            if loop.is_closed():
                self._async_pools.pop(loop, None)

    def _options(self) -> dict[str, Any]:
        return {
            "headers": {"Authorization": f"Bearer {self._key.get_secret_value()}", "Content-Type": "application/json"},
            "verify": self._tls,
            "follow_redirects": False,  # the verdict would be another host's
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=20),  # waits must not starve calls
            "mounts": dict.fromkeys(["all://127.0.0.1", "all://localhost", "all://[::1]"]),  # never through HTTP_PROXY
        }

    def _build(self, pool: httpx.Client | httpx.AsyncClient, request: Request) -> httpx.Request:
        method = "GET" if request.body is None else "POST"
        url = f"{self.server}/v1/enforce/{request.path}"
        return pool.build_request(method, url, content=request.body, headers=_trace.headers(), timeout=request.timeout)

    def _reply(self, got: httpx.Response | httpx.HTTPError) -> Reply:
        # httpx's exceptions hold the request, and a proxy may echo it, so neither goes further with the key.
        key = self._key.get_secret_value().encode()
        if isinstance(got, httpx.HTTPError):
            return Reply(0, f"{type(got).__name__}: {got}".removesuffix(": ").encode().replace(key, b"[key]"))
        body = got.content if got.status_code == 200 else got.content.replace(key, b"[key]")
        return Reply(got.status_code, body, got.headers.get("Retry-After", ""))


def _is_address(server: str) -> bool:
    try:
        url = httpx.URL(server)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host) and not (url.userinfo or url.query or url.fragment)
