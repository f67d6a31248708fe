"""The two clients. They differ only in how they wait."""

from collections.abc import Iterable, Mapping

from typing_extensions import Self

from . import _flows
from ._channel import Channel
from ._types import Answer, Call, Escalation, Plan, Registration, Tool


class BaseClient:
    def __init__(self, server: str | None = None, api_key: str | None = None, *, timeout: float = 10, retries: int = 3) -> None:
        """`server` and `api_key` default to WRIT_SERVER and WRIT_API_KEY. Nothing is sent yet.

        An attempt ends after `timeout` seconds of silence, and is followed by up to `retries` more.
        """
        try:
            self._channel = Channel(server, api_key, timeout, retries)
        finally:
            del api_key  # error reporters show a frame's variables

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._channel.server!r})"


class Client(BaseClient):
    """Calls Writ, from any number of threads. Every failure is a `WritError`."""

    def register_tool(self, name: str, schema: Mapping[str, object]) -> Registration:
        """Registers the JSON Schema of a tool's arguments. The same one again changes nothing; another is the next version."""
        return self._channel.run(_flows.register_tool(self._channel, name, schema))

    def list_tools(self) -> list[Tool]:
        """Returns the current schema of every tool."""
        return self._channel.run(_flows.list_tools(self._channel))

    def get_tool(self, name: str, *, version: int | None = None) -> Tool:
        """Returns a tool's schema, by default the current one, with its history and argument paths."""
        return self._channel.run(_flows.get_tool(self._channel, name, version))

    def intercept(self, call: Call) -> Answer:
        """Has a call decided and sealed. Every verdict is returned: run the tool only if the answer is `allowed`."""
        return self._channel.run(_flows.intercept(self._channel, call))

    def authorize(self, call: Call, *, wait: float = 0) -> Answer:
        """Returns only if the call may go ahead, waiting up to `wait` seconds for a person. Otherwise it raises."""
        return self._channel.run(_flows.authorize(self._channel, call, wait))

    def preflight(self, calls: Iterable[Call]) -> Plan:
        """Shows how a plan would go. It writes and reserves nothing."""
        return self._channel.run(_flows.preflight(self._channel, calls))

    def wait_for_approval(self, escalation_id: str, *, timeout: float) -> Escalation:
        """Returns when the escalation is no longer pending, or after `timeout` seconds. Once approved, resend the call."""
        return self._channel.run(_flows.wait_for_approval(self._channel, escalation_id, timeout))

    def close(self) -> None:
        """Waits for the outcomes that are being reported, and closes the connections."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient):
    """`Client` for asyncio."""

    async def register_tool(self, name: str, schema: Mapping[str, object]) -> Registration:
        """Registers the JSON Schema of a tool's arguments. The same one again changes nothing; another is the next version."""
        return await self._channel.arun(_flows.register_tool(self._channel, name, schema))

    async def list_tools(self) -> list[Tool]:
        """Returns the current schema of every tool."""
        return await self._channel.arun(_flows.list_tools(self._channel))

    async def get_tool(self, name: str, *, version: int | None = None) -> Tool:
        """Returns a tool's schema, by default the current one, with its history and argument paths."""
        return await self._channel.arun(_flows.get_tool(self._channel, name, version))

    async def intercept(self, call: Call) -> Answer:
        """Has a call decided and sealed. Every verdict is returned: run the tool only if the answer is `allowed`."""
        return await self._channel.arun(_flows.intercept(self._channel, call))

    async def authorize(self, call: Call, *, wait: float = 0) -> Answer:
        """Returns only if the call may go ahead, waiting up to `wait` seconds for a person. Otherwise it raises."""
        return await self._channel.arun(_flows.authorize(self._channel, call, wait))

    async def preflight(self, calls: Iterable[Call]) -> Plan:
        """Shows how a plan would go. It writes and reserves nothing."""
        return await self._channel.arun(_flows.preflight(self._channel, calls))

    async def wait_for_approval(self, escalation_id: str, *, timeout: float) -> Escalation:
        """Returns when the escalation is no longer pending, or after `timeout` seconds. Once approved, resend the call."""
        return await self._channel.arun(_flows.wait_for_approval(self._channel, escalation_id, timeout))

    async def aclose(self) -> None:
        """Waits for the outcomes that are being reported, and closes the connections."""
        await self._channel.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
