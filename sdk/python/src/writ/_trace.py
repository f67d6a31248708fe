"""The caller's trace, which a charter's spans join."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_given: ContextVar[tuple[str, str] | None] = ContextVar("writ_trace", default=None)


@contextmanager
def trace(traceparent: str, tracestate: str = "") -> Iterator[None]:
    """Sends these W3C headers with the requests of a `with` block, in place of OpenTelemetry's current span."""
    token = _given.set((traceparent, tracestate))
    try:
        yield
    finally:
        _given.reset(token)


def headers() -> dict[str, str]:
    """Leaves out what no header can hold, since a trace must not cost a call its answer."""
    both = zip(("traceparent", "tracestate"), _given.get() or _current_span(), strict=True)
    return {name: text.strip() for name, text in both if re.fullmatch(r"[ -~]{1,512}", text.strip())}


def _current_span() -> tuple[str, str]:
    """A program that has not imported OpenTelemetry has no span, so the SDK need not depend on it."""
    current = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    if current is None or not (span := current().get_span_context()).is_valid:
        return "", ""
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}", span.trace_state.to_header()
