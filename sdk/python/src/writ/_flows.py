"""What each operation sends, and what it makes of the replies."""

import math
import time
import uuid
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from ._channel import Channel, Flow, Request
from ._errors import WritError, refusal
from ._exchange import bad_reply, exchange, read
from ._json import encode
from ._types import FIELDS, Answer, Call, Escalation, Plan, Registration, Tool

POLL_MAX_SECONDS = 30  # below the usual patience of a proxy
POLL_MIN_SECONDS = 0.5


def register_tool(c: Channel, name: str, schema: Mapping[str, object]) -> Flow[Registration]:
    body = yield from exchange(Request("tools", _body({"name": name, "schema": schema}), c.timeout), c.retries)
    tools = read(list[Registration], body.get("tools"))
    if len(tools) != 1:
        raise bad_reply(f"{len(tools)} tools for one")
    return tools[0]


# Schemas are read with floats, so that they compare with what was registered and json.dumps takes them.
def list_tools(c: Channel) -> Flow[list[Tool]]:
    body = yield from exchange(Request("tools", None, c.timeout), c.retries, fraction=float)
    return read(list[Tool], body.get("tools"))


def get_tool(c: Channel, name: str, version: int | None) -> Flow[Tool]:
    path = f"tools/{_segment(name)}" + ("" if version is None else f"?version={version:d}")
    return read(Tool, (yield from exchange(Request(path, None, c.timeout), c.retries, fraction=float)))


def preflight(c: Channel, calls: Iterable[Call]) -> Flow[Plan]:
    body = _body({"steps": [_fields(call) for call in calls]})
    return read(Plan, (yield from exchange(Request("preflight", body, c.timeout), c.retries)))


def intercept(c: Channel, call: Call) -> Flow[Answer]:
    return _decide(c, _body(_fields(call)), call.request_id)


def _decide(c: Channel, call: bytes, request_id: str | None) -> Flow[Answer]:
    request_id = request_id or str(uuid.uuid4())
    body = call[:-1] + b',"request_id":' + _body(request_id) + b"}"
    answer = read(Answer, (yield from exchange(Request("intercept", body, c.timeout), c.retries)))
    if answer.request_id != request_id or not answer.decision_id:
        raise bad_reply("it does not answer this call")
    return answer


def wait_for_approval(c: Channel, escalation_id: str, timeout: float) -> Flow[Escalation]:
    deadline = time.monotonic() + seconds(timeout)
    while True:
        began = time.monotonic()
        hold = math.ceil(min(max(deadline - began, 0), POLL_MAX_SECONDS))
        request = Request(f"escalations/{_segment(escalation_id)}/status?wait={hold}", None, c.timeout + hold)
        escalation = read(Escalation, (yield from exchange(request, c.retries, until=deadline)))
        if escalation.status != "pending" or time.monotonic() >= deadline:
            return escalation
        yield max(began + POLL_MIN_SECONDS - time.monotonic(), 0.0)  # a server that is stopping answers at once


def authorize(c: Channel, call: Call, wait: float) -> Flow[Answer]:
    deadline = time.monotonic() + seconds(wait)
    body = _body(_fields(call))  # once, so that the resend is the call that was approved
    answer = yield from _decide(c, body, call.request_id)
    while not answer.allowed:
        left = deadline - time.monotonic()
        if answer.decision != "escalate" or not answer.escalation_id or left <= 0:
            raise refusal(call.tool, answer, None)
        escalation = yield from wait_for_approval(c, answer.escalation_id, left)
        # If a twin of this call has used the approval, the resend asks for another.
        if escalation.status not in ("approved", "used"):
            raise refusal(call.tool, answer, escalation)
        answer = yield from _decide(c, body, None)
    return answer


def report(decision_id: str, outcome: Mapping[str, object], timeout: float, retries: int) -> Flow[object]:
    return exchange(Request(f"decisions/{_segment(decision_id)}/outcome", _body(outcome), timeout), retries)


def seconds(wait: float) -> float:
    if not wait >= 0:
        raise ValueError(f"a wait is 0 seconds or more, not {wait}")
    return wait


def _fields(call: Call) -> dict[str, object]:
    return {
        "agent_id": call.agent,
        "action_type": call.tool,
        "session_id": call.session,
        "action_content": call.content,
        "metadata": call.metadata,
        "arguments": call.arguments,
        **{name: text for name in FIELDS if (text := getattr(call, name)) is not None},
    }


def _body(value: object) -> bytes:
    try:
        return encode(value)
    except ValueError as error:
        raise WritError(f"Writ cannot be asked: {error}.", "malformed") from None


def _segment(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")
