import asyncio
import logging
import pickle
import time
import traceback
from collections.abc import Callable, Iterator
from decimal import Decimal
from email.utils import formatdate
from typing import Any, cast

import pytest
from rig import PATIENCE, Proxy, Server, answer, behind, eventually, lose_reply

import writ

BUSY = '{"ok":false,"error":{"code":"overloaded","message":"later"}}'


class Awaiting:
    """Gives each call of an AsyncClient an event loop of its own."""

    def __init__(self, client: writ.AsyncClient) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: asyncio.run(getattr(self._client, name)(*args, **kwargs))


@pytest.fixture(params=["sync", "async"])
def client(request: pytest.FixtureRequest, proxy: Proxy) -> Iterator[writ.Client]:
    if request.param == "sync":
        with writ.Client(retries=2) as plain:
            yield plain
    else:
        awaiting = Awaiting(writ.AsyncClient(retries=2))
        yield cast(writ.Client, awaiting)
        awaiting.aclose()


def refund(amount: object, request_id: str | None = None) -> writ.Call:
    return writ.Call("support", "refund", {"amount": amount, "currency": "USD"}, request_id=request_id)


def test_tools_are_registered_listed_and_shown(client: writ.Client) -> None:
    name = "../pay? 100%"
    schema = {"type": "object", "properties": {"amount": {"type": "number", "minimum": 0.1, "maximum": 1000000}}}
    assert client.list_tools() == []
    registered = [client.register_tool(name, s) for s in (schema, schema, {"type": "object"})]
    assert [(r.version, r.changed) for r in registered] == [(1, True), (1, False), (2, True)]
    assert [(t.name, t.version) for t in client.list_tools()] == [(name, 2)]
    first = client.get_tool(name, version=1)
    assert (first.schema, first.paths[0]["path"], len(client.get_tool(name).history)) == (schema, "amount", 2)
    with pytest.raises(writ.WritError, match="not registered") as missing:
        client.get_tool("..")
    assert missing.value.code == "not_found"


def test_an_answer_is_true_only_if_it_allows(client: writ.Client, server: Server) -> None:
    server.govern()
    answers = [client.intercept(refund(amount)) for amount in (500, Decimal("500.000000000000000000000000000001"), 5001)]
    assert [(a.decision, bool(a)) for a in answers] == [("allow", True), ("escalate", False), ("block", False)]
    assert [f.rule_id for f in answers[1].policies_triggered] == ["review"]


def test_content_and_metadata_are_judged(client: writ.Client, server: Server) -> None:
    server.ratify("""{id: p, rules: [{type: content_pattern, decision: block, patterns: [drop]},
        {type: metadata, decision: block, conditions: {field: risk, operator: ">", value: 1}}]}""")
    assert len(client.intercept(writ.Call("a", "t", content="drop it", metadata={"risk": 2})).policies_triggered) == 2


def test_preflight_carries_budgets_and_writes_nothing(client: writ.Client, server: Server) -> None:
    server.govern()
    server.ratify("""{id: budget, rules: [{type: sequence, decision: block,
        conditions: {mode: sum, tool: refund, field: amount, max_sum: 100, window_seconds: 600}}]}""")
    plan = client.preflight([refund(60.1), refund(60)])
    assert not plan and plan.steps[0] and plan.steps[0].collective_limits[0]["remaining"] == Decimal("39.9")
    assert "39.9" in plan.steps[1].what_it_would_take[0]["advice"]
    assert server.judged() == []


def test_a_retry_waits_as_told_and_keeps_its_request_id(client: writ.Client, server: Server, proxy: Proxy) -> None:
    proxy.faults["intercept"] += [answer(503, BUSY, {"Retry-After": "1"}), lose_reply]
    began = time.monotonic()
    assert client.intercept(refund(1)).replayed
    assert time.monotonic() - began >= 1
    assert len({sent["request_id"] for sent in proxy.sent["intercept"]}) == len(server.judged()) == 1


def test_retries_end(client: writ.Client, proxy: Proxy) -> None:
    for faults in (
        [answer(503, BUSY)] * 3,
        [answer(503, BUSY, {"Retry-After": "3600"})],
        [answer(429, BUSY, {"Retry-After": formatdate(time.time() + 3600, usegmt=True)})],
        [answer(400, BUSY)],
    ):
        proxy.faults["intercept"] += faults
        with pytest.raises(writ.WritError, match="overloaded"):
            client.intercept(refund(1))
        assert not proxy.faults["intercept"]


def test_a_wait_returns_the_status(client: writ.Client, server: Server) -> None:
    server.govern()
    escalation_id = client.intercept(refund(800)).escalation_id
    assert escalation_id
    pending = client.wait_for_approval(escalation_id, timeout=0.1)
    assert not pending and pending.status == "pending"
    waiting = behind(lambda: client.wait_for_approval(escalation_id, timeout=float("inf")))
    server.resolve("approve", "Checked.")
    assert waiting.result(PATIENCE) and waiting.result().reason == "Checked."


def test_a_wait_outlasts_a_restart_and_the_resend_has_a_new_id(client: writ.Client, server: Server, proxy: Proxy) -> None:
    server.govern()
    waiting = behind(lambda: client.authorize(refund(800, "mine"), wait=PATIENCE))
    eventually(lambda: proxy.sent["status"])
    server.stop()
    eventually(lambda: len(proxy.sent["status"]) > 4)
    server.start()
    server.resolve("approve")
    assert waiting.result(PATIENCE).request_id != "mine" == proxy.sent["intercept"][0]["request_id"]


def test_errors_survive_pickling(server: Server) -> None:
    server.govern()
    for call in (refund(9000), refund(float("nan"))):
        with pytest.raises(writ.WritError) as raised:
            writ.Client().authorize(call)
        copy = pickle.loads(pickle.dumps(raised.value))
        assert (type(copy), str(copy), vars(copy)) == (raised.type, str(raised.value), vars(raised.value))


def test_a_local_server_is_not_reached_through_http_proxy(server: Server, proxy: Proxy, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert writ.Client(server.url).intercept(refund(1))
    assert not proxy.sent


def test_the_key_is_never_shown(client: writ.Client, server: Server, proxy: Proxy, caplog: pytest.LogCaptureFixture) -> None:
    caplog.set_level(logging.DEBUG)
    key = server.key
    proxy.faults["intercept"] += [answer(400, f"<p>{key}"), answer(401, BUSY.replace("later", key)), *[lose_reply] * 3]
    shown = repr(writ.Client()) + repr(vars(writ.Client()._channel))
    failures: list[Callable[[], object]] = [lambda: client.intercept(refund(1))] * 3
    failures += [lambda: writ.Client(api_key=key + "\nx"), lambda: writ.Client(proxy.url.replace("//", f"//me:{key}@"))]
    for fail in failures:
        with pytest.raises(writ.WritError) as raised:
            fail()
        shown += repr(raised.value) + "".join(traceback.format_exception(raised.value))
    assert "HTTP Request" in caplog.text
    assert key not in shown + caplog.text
