"""One request with its retries, and the reading of its reply."""

import functools
import itertools
import random
import time
from collections.abc import Callable
from decimal import Decimal
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from ._channel import Flow, Reply, Request
from ._errors import WritError
from ._json import decode

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.2
BACKOFF_MAX_SECONDS = 5
RETRY_AFTER_MAX_SECONDS = 30  # told to stay away for longer, a call fails at once

_PASSING = (0, 429, 502, 503, 504)


def exchange(
    request: Request, retries: int, *, until: float = 0, fraction: Callable[[str], object] = Decimal
) -> Flow[dict[str, Any]]:
    """Sends the same bytes up to `retries` more times, and beyond that until the monotonic time `until`."""
    for attempt in itertools.count():
        reply = yield request
        if reply.status not in _PASSING:
            break
        backoff = min(FIRST_PAUSE_SECONDS * 2 ** min(attempt, 10), BACKOFF_MAX_SECONDS) * random.uniform(0.5, 1)
        pause = max(backoff, _seconds(reply.retry_after))
        if time.monotonic() + pause > until and (attempt >= retries or pause > RETRY_AFTER_MAX_SECONDS):
            break
        yield pause
    return _open(reply, fraction)


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else 0
    except (ValueError, OverflowError):
        return 0


def _open(reply: Reply, fraction: Callable[[str], object]) -> dict[str, Any]:
    if reply.status == 0:
        raise WritError(f"Writ gave no answer ({reply.body.decode()}).", "unreachable")
    try:
        body = decode(reply.body, fraction)
    except ValueError:
        body = None
    match body:
        case {"ok": True} if reply.status == 200:
            return cast(dict[str, Any], body)
        case {"ok": False, "error": {"code": str(code), "message": str(message)}} if reply.status != 200:
            raise WritError(f"Writ answered {code}: {message}", code)
    raise bad_reply(f"HTTP {reply.status}")


def bad_reply(flaw: str) -> WritError:
    return WritError(f"The reply is not one that Writ gives ({flaw}): check the server's address.", "bad_reply")


@functools.cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def read(shape: type[T], body: object) -> T:
    try:
        return cast(T, _adapter(cast(type, shape)).validate_python(body))
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
    raise bad_reply(f"a missing or unknown {field or 'list'}")
