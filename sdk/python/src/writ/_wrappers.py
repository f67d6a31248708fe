"""A wrapper of the function's own kind, since frameworks look at that to know how to call it."""

import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import aclosing, closing
from inspect import BoundArguments
from typing import Any

from ._outcome import Outcome

Admitted = tuple[BoundArguments, Outcome]


def wrap(
    function: Callable[..., Any],
    admit: Callable[[tuple[object, ...], dict[str, object]], Admitted],
    aadmit: Callable[[tuple[object, ...], dict[str, object]], Awaitable[Admitted]],
) -> Callable[..., Any]:
    def plain(*args: object, **kwargs: object) -> object:
        bound, outcome = admit(args, kwargs)
        with outcome:
            outcome.add(result := function(*bound.args, **bound.kwargs))
            return result

    async def coroutine(*args: object, **kwargs: object) -> object:
        bound, outcome = await aadmit(args, kwargs)
        with outcome:
            outcome.add(result := await function(*bound.args, **bound.kwargs))
            return result

    # `yield from` would hide the items from the hash, so both generators pass on send and throw themselves.
    def generator(*args: object, **kwargs: object) -> Generator[object, object, object]:
        bound, outcome = admit(args, kwargs)
        with outcome, closing(function(*bound.args, **bound.kwargs)) as items:
            resume = items.send
            given: object = None
            while True:
                try:
                    item = resume(given)
                except StopIteration as done:
                    return done.value
                outcome.add(item, b"\n")
                try:
                    resume, given = items.send, (yield item)
                except GeneratorExit:
                    raise
                except BaseException as thrown:
                    resume, given = items.throw, thrown

    async def async_generator(*args: object, **kwargs: object) -> AsyncGenerator[object, object]:
        bound, outcome = await aadmit(args, kwargs)
        with outcome:
            async with aclosing(function(*bound.args, **bound.kwargs)) as items:
                resume = items.asend
                given: object = None
                while True:
                    try:
                        item = await resume(given)
                    except StopAsyncIteration:
                        return
                    outcome.add(item, b"\n")
                    try:
                        resume, given = items.asend, (yield item)
                    except GeneratorExit:
                        raise
                    except BaseException as thrown:
                        resume, given = items.athrow, thrown

    if inspect.isasyncgenfunction(function):
        return async_generator
    if inspect.isgeneratorfunction(function):
        return generator
    return coroutine if inspect.iscoroutinefunction(function) else plain
