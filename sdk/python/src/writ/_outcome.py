"""Telling Writ what a tool did. Nothing here may change or delay the tool's result."""

import asyncio
import hashlib
import logging
import secrets
import time

from . import _flows
from ._channel import Channel
from ._json import encode

log = logging.getLogger("writ")

# An exiting process waits for its reports, so they give up sooner than calls do.
REPORT_MAX_SECONDS = 2
REPORT_MAX_RETRIES = 1


class Outcome:
    """Times a `with` block, and reports how it ended."""

    def __init__(self, channel: Channel, decision_id: str) -> None:
        self._channel, self._decision_id = channel, decision_id
        self._salt = secrets.token_bytes(16)
        self._hash = hashlib.sha256(self._salt)
        self._hashed = True

    def add(self, result: object, end: bytes = b"") -> None:
        try:
            self._hash.update(
                result.encode() if isinstance(result, str) else result if isinstance(result, bytes) else encode(result)
            )
            self._hash.update(end)
        except Exception:
            self._hashed = False

    def __enter__(self) -> "Outcome":
        self._began = time.monotonic()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        cancelled = isinstance(error, asyncio.CancelledError | GeneratorExit | KeyboardInterrupt)
        outcome: dict[str, object] = {
            "status": "ok" if error is None else "cancelled" if cancelled else "error",
            "duration_ms": round((time.monotonic() - self._began) * 1000),
        }
        if error is None and self._hashed:
            outcome |= {"result_hash": self._hash.hexdigest(), "result_salt": self._salt.hex()}
        self._channel.behind(lambda: self._report(outcome))

    def _report(self, outcome: dict[str, object]) -> None:
        c = self._channel
        try:
            c.run(
                _flows.report(self._decision_id, outcome, min(c.timeout, REPORT_MAX_SECONDS), min(c.retries, REPORT_MAX_RETRIES))
            )
        except Exception as error:
            log.warning("The outcome of decision %s may not be recorded. %s", self._decision_id, error)
