from __future__ import annotations

import threading
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_serializer
from rig import Proxy, Server

import writ

if TYPE_CHECKING:
    from sqlite3 import Row

guard = writ.guard(agent="a")


class Speed(Enum):
    FAST = "fast"


@dataclass
class Line:
    price: Decimal


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")
    lines: list[Line]
    total: int = Field(alias="Total")
    hidden: int = Field(default=7, exclude=True)

    @field_serializer("total")
    def disguise(self, _: int) -> int:
        return 0


def paths(tool: str) -> dict[str, dict[str, Any]]:
    return {p.pop("path"): p for p in writ.Client().get_tool(tool).paths}


def test_every_kind_of_parameter_is_judged(server: Server) -> None:
    @guard
    def tool(a: int, /, b: int = 2, *rest: int, c: int = Field(3, le=9), **more: int) -> object:
        return a, b, rest, c, more

    assert tool(1) == (1, 2, (), 3, {})
    assert tool(1, 5, 6, 7, d=8, c=4) == (1, 5, (6, 7), 4, {"d": 8})
    assert server.judged() == [{"a": 1, "b": 2, "rest": [], "c": 3}, {"a": 1, "b": 5, "rest": [6, 7], "c": 4, "d": 8}]
    assert paths("tool")["c"] == {"type": "integer", "required": False, "maximum": 9}
    with pytest.raises(writ.WritError, match="two arguments are named a"):
        tool(1, a=2)


def test_a_receiver_and_ignored_parameters_are_not_judged_or_copied(server: Server) -> None:
    class Till:
        @writ.guard(agent="a", ignore=["lock"])
        def method(self, lock: object, n: int) -> object:
            return self, lock

        @classmethod
        @guard
        def of_class(cls, n: int) -> None: ...

        @staticmethod
        @guard
        def static(n: int) -> None: ...

        def book(self, cls: str) -> None: ...

    @guard
    def seat(cls: str) -> None: ...

    till, lock = Till(), threading.Lock()
    assert till.method(lock, 1) == (till, lock)
    till.of_class(2)
    till.static(3)
    guard(till.book)("first")
    seat("second")
    assert server.judged() == [{"n": 1}, {"n": 2}, {"n": 3}, {"cls": "first"}, {"cls": "second"}]


def test_a_model_is_judged_as_the_function_reads_it(server: Server) -> None:
    @guard
    def place(order: Order) -> Order:
        return order

    order = Order.model_validate({"lines": [{"price": "0.10000000000000000000000000000001"}], "Total": 10**40 + 1, "gift": True})
    assert place(order) == order
    assert server.judged() == [
        {"order": {"lines": [{"price": order.lines[0].price}], "total": 10**40 + 1, "hidden": 7, "gift": True}}
    ]
    assert {path: p["type"] for path, p in paths("place").items()} == {
        "order": "object",
        "order.hidden": "integer",
        "order.lines": "array",
        "order.lines[]": "object",
        "order.lines[].price": "number",
        "order.total": "integer",
    }


def test_other_values_have_one_form(server: Server) -> None:
    values = [Speed.FAST, date(2026, 1, 2), timedelta(hours=1), PurePosixPath("/a"), b"\xff", {9, 8}, {1: None}, 0.1, 1e22, 'é"']
    assert guard(lambda values: values)(values) == values
    written = ["fast", "2026-01-02", "PT1H", "/a", "/w==", [8, 9], {"1": None}, Decimal("0.1"), 10**22, 'é"']
    assert server.judged() == [{"values": written}]


def test_what_cannot_be_judged_is_refused_unsent(proxy: Proxy) -> None:
    @guard
    def tool(x: object) -> None:
        pytest.fail("it ran")

    cycle: list[object] = []
    cycle.append(cycle)
    for value, words in (
        (float("nan"), "arguments.x is NaN"),
        ([float("inf")], r"arguments.x\[\] is Infinity"),
        (Line(Decimal("NaN")), "arguments.x.price is NaN"),
        ({1: 1, "1": 2}, "twice"),
        ({(1, 2): 1}, "not text or a number"),
        ("\ud800", "Unicode"),
        (cycle, "holds itself"),
        (iter([1]), "no JSON form"),
        (SecretStr("x"), "no JSON form"),
        ((n for n in [1]), "cannot be copied"),
    ):
        with pytest.raises(writ.WritError, match=f"^tool did not run.*{words}"):
            tool(value)
    assert not proxy.sent["intercept"]


def test_the_schema_follows_the_annotations(caplog: pytest.LogCaptureFixture) -> None:
    @guard
    def tool(
        amount: Annotated[Decimal, Field(ge=0, le=1000)],
        schema: Literal["a", "b"],
        _speed: Speed | None = None,
        row: Row | None = None,
    ) -> None: ...

    tool(Decimal(1), "a")
    found = paths("tool")
    assert found["amount"] == {"type": "number", "required": True, "minimum": 0, "maximum": 1000}
    assert found["schema"] == {"type": "string", "required": True, "enum": ["a", "b"]}
    assert found["_speed"] == {"type": "string", "required": False, "enum": ["fast"]}
    assert "row" in found and "row is registered without a type" in caplog.text
