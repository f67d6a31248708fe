import asyncio
import hashlib
import inspect
from collections.abc import AsyncGenerator, Generator

import pytest
from rig import Proxy, Server, answer

import writ

guard = writ.guard(agent="a")


def assert_hashed(server: Server, proxy: Proxy, result: bytes) -> None:
    (sent,) = [sent for sent in proxy.sent["outcome"] if "result_hash" in sent]
    salt = bytes.fromhex(sent["result_salt"])
    assert len(salt) == 16
    assert hashlib.sha256(salt + result).hexdigest() in "".join(server.column("SELECT coalesce(result_hash, '') FROM outcomes"))


def test_each_end_is_reported(server: Server, proxy: Proxy) -> None:
    @guard
    async def tool(how: str) -> object:
        if how == "raise":
            raise KeyError(how)
        if how == "cancel":
            raise asyncio.CancelledError
        return {"secret": 1.5} if how == "return" else iter([1, 2])

    assert asyncio.run(tool("return")) == {"secret": 1.5}
    items = asyncio.run(tool("iterate"))
    assert items.__reduce__() == iter([1, 2]).__reduce__()
    for how, error in (("raise", KeyError), ("cancel", asyncio.CancelledError)):
        with pytest.raises(error):
            asyncio.run(tool(how))
    assert server.outcomes(4) == ["ok", "ok", "error", "cancelled"]
    assert_hashed(server, proxy, b'{"secret":1.5}')


def test_a_tool_may_raise_what_it_likes() -> None:
    @guard
    def tool(error: str) -> None:
        raise StopIteration if error == "stop" else writ.WritError("the tool's own", "x")

    with pytest.raises(StopIteration):
        tool("stop")
    with pytest.raises(writ.WritError, match="^the tool's own$"):
        tool("writ")


def test_a_failed_report_leaves_the_result(proxy: Proxy, caplog: pytest.LogCaptureFixture) -> None:
    proxy.faults["outcome"] += [proxy.hang, answer(500)]
    with writ.Client() as client:
        assert writ.guard(agent="a", client=client)(lambda: 7)() == 7
        assert not caplog.text
    assert "may not be recorded" in caplog.text


def test_a_generator_is_judged_before_its_first_item(server: Server, proxy: Proxy) -> None:
    closed = []

    @guard
    def count(n: int) -> Generator[int, int | None, str]:
        try:
            yield (yield n) or 0
        except KeyError:
            yield -1
        finally:
            closed.append(n)
        return "done"

    assert inspect.isgeneratorfunction(count)
    whole, left = count(1), count(2)
    assert [next(whole), whole.send(5), whole.throw(KeyError())] == [1, 5, -1]
    with pytest.raises(StopIteration, match="done"):
        next(whole)
    next(left)
    left.close()
    server.ratify("{id: p, rules: [{type: action_type, action_types: count, decision: block}]}")
    with pytest.raises(writ.Refused):
        next(count(3))
    assert (closed, server.outcomes(2)) == ([1, 2], ["ok", "cancelled"])
    assert_hashed(server, proxy, b"1\n5\n-1\n")


def test_an_async_generator_is_judged_before_its_first_item(server: Server, proxy: Proxy) -> None:
    closed = []

    @guard
    async def count(n: int) -> AsyncGenerator[int, int | None]:
        try:
            yield (yield n) or 0
        except KeyError:
            yield -1
        finally:
            closed.append(n)

    async def main() -> None:
        whole, left = count(1), count(2)
        assert [await anext(whole), await whole.asend(5), await whole.athrow(KeyError()), await anext(whole, None)] == [
            1,
            5,
            -1,
            None,
        ]
        await anext(left)
        await left.aclose()
        server.ratify("{id: p, rules: [{type: action_type, action_types: count, decision: block}]}")
        with pytest.raises(writ.Refused):
            await anext(count(3))
        assert closed == [1, 2]

    assert inspect.isasyncgenfunction(count)
    asyncio.run(main())
    assert server.outcomes(2) == ["ok", "cancelled"]
    assert_hashed(server, proxy, b"1\n5\n-1\n")
