import asyncio
from typing import Any

import pytest
from rig import Proxy, Server, rewrite

import writ

PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


def test_a_call_carries_every_field(proxy: Proxy) -> None:
    fields: dict[str, Any] = {name: name for name in writ.Fields.__annotations__}
    call = writ.Call("a", "t", **fields)
    proxy.faults["intercept"].append(rewrite('"ok":true', '"ok":true,"evidence":{"role":"clerk"}'))
    with writ.Client() as client:
        assert client.intercept(call).evidence == {"role": "clerk"}
        assert client.preflight([call])
    assert fields.items() <= proxy.sent["intercept"][0].items()
    assert fields.items() <= proxy.sent["preflight"][0]["steps"][0].items()


def test_a_guard_asks_for_the_fields_of_each_call(proxy: Proxy) -> None:
    @writ.guard(agent="a", fields=lambda arguments: {"url": arguments["page"]})
    def fetch(page: str) -> None: ...

    @writ.guard(agent="a", fields={"model": "m"})
    def think() -> None: ...

    fetch("one")
    fetch("two")
    think()
    assert [(c.get("url"), c.get("model")) for c in proxy.sent["intercept"]] == [("one", None), ("two", None), (None, "m")]


def test_an_unknown_field_is_refused() -> None:
    fields: Any = {"request_id": "r"}
    with pytest.raises(TypeError, match="fields has no request_id"):
        writ.guard(agent="a", fields=fields)


def test_the_call_and_its_outcome_carry_the_trace(proxy: Proxy, server: Server) -> None:
    @writ.guard(agent="a")
    async def think() -> None: ...

    with writ.trace(PARENT, "no\nheader"):
        asyncio.run(think())
    server.outcomes(1)
    asyncio.run(think())
    server.outcomes(2)
    assert proxy.traces["intercept"] == proxy.traces["outcome"] == [PARENT, None]


def test_the_current_span_of_opentelemetry_is_sent(proxy: Proxy) -> None:
    otel = pytest.importorskip("opentelemetry.trace")
    span = otel.SpanContext(0x0AF7651916CD43DD8448EB211C80319C, 0xB7AD6B7169203331, False, otel.TraceFlags(1))
    with otel.use_span(otel.NonRecordingSpan(span)), writ.Client() as client:
        client.intercept(writ.Call("a", "t"))
    assert proxy.traces["intercept"] == [PARENT]
