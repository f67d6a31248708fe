import asyncio
import gc
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import pytest
from rig import PATIENCE, Proxy, Server, answer, behind, eventually, lose_reply, rewrite

import writ


class Shop:
    """A guarded tool, sync or async, that keeps what it ran with."""

    def __init__(self, asynchronous: bool) -> None:
        self.asynchronous = asynchronous
        self.ran: list[object] = []

    def tool(self, wait: float = 0, client: writ.Client | None = None) -> Callable[..., object]:
        def refund(amount: int, currency: str = "USD", notes: list[str] | None = None) -> str:
            self.ran.append(notes or amount)
            return "paid"

        async def later(amount: int, currency: str = "USD", notes: list[str] | None = None) -> str:
            return refund(amount, currency, notes)

        guard = writ.guard(agent="support", tool="refund", wait=wait, client=client)
        if not self.asynchronous:
            return guard(refund)
        guarded = guard(later)
        return lambda *args, **kwargs: asyncio.run(guarded(*args, **kwargs))


@pytest.fixture(params=["sync", "async"])
def shop(request: pytest.FixtureRequest, server: Server) -> Shop:
    server.govern()
    return Shop(request.param == "async")


def test_a_function_runs_only_when_allowed(shop: Shop, server: Server, proxy: Proxy) -> None:
    refund = shop.tool()
    assert refund(10) == "paid"
    with pytest.raises(writ.Refused, match=r"^refund did not run. It is blocked: .*5000 USD \(refunds/cap\)") as blocked:
        refund(9000)
    assert "refunds/review" in str(blocked.value)
    with pytest.raises(writ.Refused, match="needs a person's approval") as escalated:
        refund(800)
    assert escalated.value.answer.escalation_id == server.pending()
    server.resolve("approve")
    refund(currency="USD", amount=800)
    assert (shop.ran, len(proxy.sent["tools"])) == ([10, 800], 1)


def test_nothing_but_a_clear_allow_runs_it(shop: Shop, server: Server, proxy: Proxy) -> None:
    refund = shop.tool(client=writ.Client(retries=0, timeout=2))
    for fault in (
        rewrite('"allow"', '"permit"'),
        rewrite('"allow"', '"ALLOW"'),
        rewrite('"allow"', "true"),
        rewrite('"decision"', '"decision":"block","decision"'),
        rewrite('"ok":true', '"ok":false'),
        rewrite('"ok":true', '"ok":1'),
        rewrite('"request_id":"', '"request_id":"x'),
        rewrite('"decision_id"', '"id"'),
        rewrite("", "", status=500),
        answer(200, "<html>Sign in</html>"),
        answer(200, "null"),
        answer(200, "[" * 100000),
        answer(200, "{}", {"Content-Encoding": "gzip"}),
        answer(307, "", {"Location": proxy.url + "/v1/enforce/intercept"}),
        lose_reply,
        proxy.hang,
    ):
        proxy.faults["intercept"].append(fault)
        with pytest.raises(writ.WritError, match="^refund did not run") as raised:
            refund(1)
        assert raised.value.code in ("bad_reply", "unreachable")
    refund(2)
    assert shop.ran == [2]


def test_a_failed_registration_stops_the_call_and_is_tried_again(shop: Shop, proxy: Proxy) -> None:
    refund = shop.tool()
    proxy.faults["tools"].append(answer(200, '{"ok":true,"tools":[]}'))
    with pytest.raises(writ.WritError):
        refund(1)
    refund(2)
    assert (shop.ran, len(proxy.sent["tools"])) == ([2], 2)


def test_an_approved_call_runs_as_it_was_judged(shop: Shop, server: Server) -> None:
    notes = ["judged"]
    waiting = behind(lambda: shop.tool(wait=PATIENCE)(800, notes=notes))
    server.pending()
    notes[0] = "changed"
    server.resolve("approve")
    assert (waiting.result(PATIENCE), shop.ran) == ("paid", [["judged"]])


def test_one_approval_runs_one_of_two_twins(shop: Shop, server: Server, proxy: Proxy) -> None:
    refund = shop.tool(wait=PATIENCE)
    twins = [behind(lambda: refund(800)) for _ in range(2)]
    eventually(lambda: len(proxy.sent["status"]) == 2)
    server.resolve("approve")
    server.resolve("reject", "Once is enough.")
    errors = [str(error) for twin in twins if (error := twin.exception(PATIENCE))]
    assert shop.ran == [800] and len(errors) == 1 and errors[0].endswith("rejected it: Once is enough.")


def test_an_approval_does_not_waive_a_new_block(shop: Shop, server: Server) -> None:
    waiting = behind(lambda: shop.tool(wait=PATIENCE)(800))
    server.pending()
    server.run("pause", "refunds")
    server.resolve("approve")
    assert "It is blocked" in str(waiting.exception(PATIENCE)) and shop.ran == []


def test_a_wait_ends(shop: Shop, server: Server) -> None:
    with pytest.raises(writ.Refused, match="make the same call again"):
        shop.tool(wait=0.5)(800)
    server.ratify(
        "{id: p, escalation: {resolve_within_seconds: 1}, rules: [{type: action_type, action_types: refund, decision: escalate}]}"
    )
    with pytest.raises(writ.Refused, match="expired"):
        shop.tool(wait=PATIENCE)(1)
    assert shop.ran == []


def test_decorating_needs_no_settings_and_a_call_does(shop: Shop, server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("WRIT_API_KEY")
    refund = shop.tool()
    for key, words in (("", "set WRIT_API_KEY"), ("unknown", "unauthenticated")):
        monkeypatch.setenv("WRIT_API_KEY", key)
        with pytest.raises(writ.WritError, match=words):
            refund(1)
    monkeypatch.setenv("WRIT_API_KEY", server.key)
    refund(2)
    assert shop.ran == [2]


def test_a_waiting_call_leaves_the_loop_to_others_each_in_its_session(server: Server, proxy: Proxy) -> None:
    server.govern()
    session: ContextVar[str] = ContextVar("session")

    @writ.guard(agent="support", session=session.get, wait=PATIENCE, client=writ.AsyncClient())
    async def refund(amount: int, currency: str = "USD") -> int:
        return amount

    async def serve(amount: int) -> int:
        session.set(f"s{amount}")
        return await refund(amount)

    async def main() -> None:
        waiting = asyncio.create_task(serve(800))
        await asyncio.to_thread(eventually, lambda: proxy.sent["status"])
        assert await asyncio.gather(*map(serve, range(20))) == list(range(20))
        assert waiting.cancel()

    asyncio.run(main())
    assert all(sent["session_id"] == f"s{sent['arguments']['amount']}" for sent in proxy.sent["intercept"])


def test_tools_can_be_registered_before_they_run(server: Server, proxy: Proxy) -> None:
    gc.collect()  # the functions of other tests

    @writ.guard(agent="a")
    def early(amount: int) -> None: ...

    assert not proxy.sent
    assert "early" in [r.name for r in writ.register_guarded()]
    server.ratify(
        '{id: p, rules: [{type: argument, tool: early, decision: block, conditions: {field: amount, operator: ">", value: 1}}]}'
    )
    with pytest.raises(writ.Refused):
        early(2)


def test_the_function_looks_as_it_did() -> None:
    def refund(order: str, /, *more: int, amount: float = 1.5) -> None:
        """Pay back."""

    guarded = writ.guard(agent="a")(refund)
    assert (inspect.signature(guarded), guarded.__doc__, guarded.__name__) == (inspect.signature(refund), "Pay back.", "refund")


def test_misuse_shows_at_once() -> None:
    wrong: Any = staticmethod(len)
    with pytest.raises(TypeError, match="below the other decorators"):
        writ.guard(agent="a")(wrong)
    with pytest.raises(TypeError, match="no parameter ctx"):
        writ.guard(agent="a", ignore=["ctx"])(lambda context: None)
    with pytest.raises(ValueError, match="nan"):
        writ.guard(agent="a", wait=float("nan"))
