"""The decorator."""

import functools
import inspect
import os
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import BoundArguments
from types import MappingProxyType
from typing import Any, TypeVar, cast

from . import _flows
from ._channel import Channel, Flow
from ._client import AsyncClient, Client
from ._errors import Refused, WritError
from ._outcome import Outcome
from ._signature import Signature
from ._types import FIELDS, Call, Fields, Registration
from ._wrappers import wrap

F = TypeVar("F", bound=Callable[..., Any])


def guard(
    *,
    agent: str,
    tool: str | None = None,
    session: str | Callable[[], str | None] | None = None,
    fields: Fields | Callable[[Mapping[str, Any]], Fields] | None = None,
    wait: float = 0,
    ignore: Collection[str] = (),
    client: Client | AsyncClient | None = None,
) -> Callable[[F], F]:
    """Lets a function run only when Writ allows the call, and raises `WritError` otherwise.

    The first call registers the function's schema. The function gets copies of the arguments as they were judged.

    Args:
        agent: Who acts.
        tool: The tool's name, by default the function's.
        session: The agent session, or a function that returns it at each call.
        fields: What a charter reads, such as `model`, or a function that returns that for a call's arguments.
        wait: The seconds for which an escalated call waits for a person.
        ignore: Parameters that are neither judged nor copied, such as a framework's context.
        client: By default, one from WRIT_SERVER and WRIT_API_KEY as they are at the call.
    """
    _flows.seconds(wait)
    if not callable(fields):
        _known(fields or {})
    ignored = [ignore] if isinstance(ignore, str) else ignore

    def decorate(function: F) -> F:
        if not (inspect.isfunction(function) or inspect.ismethod(function)):
            raise TypeError(f"writ.guard takes a function, not a {type(function).__name__}: put it below the other decorators")
        gate = _Gate(agent, tool or function.__name__, session, fields or {}, wait, client, Signature(function, ignored))
        _gates[gate] = None
        return cast(F, functools.wraps(function)(wrap(function, gate.admit, gate.aadmit)))

    return decorate


def register_guarded() -> list[Registration]:
    """Registers every guarded function now, so that rules can be ratified before any of them has run."""
    return [gate.channel().run(gate.register(gate.channel())) for gate in list(_gates)]


@dataclass(eq=False)
class _Gate:
    agent: str
    tool: str
    session: str | Callable[[], str | None] | None
    fields: Fields | Callable[[Mapping[str, Any]], Fields]
    wait: float
    client: Client | AsyncClient | None
    signature: Signature
    registered_on: Channel | None = None

    def channel(self) -> Channel:
        if self.client:
            return self.client._channel
        return _default_channel(os.environ.get("WRIT_SERVER"), hash(os.environ.get("WRIT_API_KEY")))

    def register(self, channel: Channel) -> Flow[Registration]:
        registration = yield from _flows.register_tool(channel, self.tool, self.signature.schema())
        self.registered_on = channel
        return registration

    def admit(self, args: tuple[object, ...], kwargs: dict[str, object]) -> tuple[BoundArguments, Outcome]:
        with self._explained():
            channel = self.channel()
            return channel.run(self._admit(channel, args, kwargs))

    async def aadmit(self, args: tuple[object, ...], kwargs: dict[str, object]) -> tuple[BoundArguments, Outcome]:
        with self._explained():
            channel = self.channel()
            return await channel.arun(self._admit(channel, args, kwargs))

    def _admit(
        self, channel: Channel, args: tuple[object, ...], kwargs: dict[str, object]
    ) -> Flow[tuple[BoundArguments, Outcome]]:
        bound, judged = self.signature.bind(args, kwargs)
        session = self.session() if callable(self.session) else self.session
        fields = _known(self.fields(MappingProxyType(judged)) if callable(self.fields) else self.fields)
        call = Call(self.agent, self.tool, judged, session=session, **fields)
        if self.registered_on is not channel:
            yield from self.register(channel)
        answer = yield from _flows.authorize(channel, call, self.wait)
        return bound, Outcome(channel, answer.decision_id)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except WritError as error:
            if not isinstance(error, Refused):
                error.args = (f"{self.tool} did not run. {error}",)
            raise


def _known(fields: Fields) -> Fields:
    if unknown := fields.keys() - FIELDS:
        raise TypeError(f"fields has no {min(unknown)}: it takes {', '.join(FIELDS)}")
    return fields


_gates: weakref.WeakKeyDictionary[_Gate, None] = weakref.WeakKeyDictionary()  # a set that keeps its order


@functools.lru_cache(maxsize=1)
def _default_channel(*settings: object) -> Channel:
    """Channel reads the settings itself. Here they only tell when it must do so again."""
    return Channel()
