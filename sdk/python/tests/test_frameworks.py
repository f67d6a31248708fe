"""Each framework's own decorator, above the guard. No model is called."""

import asyncio
import json

import pytest
from langchain_core.tools import tool
from rig import Server

import writ


def test_langchain(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")

    @tool
    @writ.guard(agent="support")
    def refund(amount: float, currency: str = "USD") -> str:
        """Pay a customer back."""
        return "paid"

    server.govern()
    assert (refund.description, list(refund.args)) == ("Pay a customer back.", ["amount", "currency"])
    assert refund.invoke({"amount": "10"}) == "paid"
    with pytest.raises(writ.Refused):
        refund.invoke({"amount": 9000})


def test_openai_agents(server: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    from agents import RunContextWrapper, function_tool
    from agents.tool_context import ToolContext

    @function_tool(failure_error_function=lambda _, error: str(error))
    @writ.guard(agent="support", ignore=["context"])
    async def refund(context: RunContextWrapper[None], amount: float, currency: str = "USD") -> str:
        """Pay a customer back."""
        return "paid"

    async def invoke(amount: int) -> object:
        arguments = json.dumps({"amount": amount})
        return await refund.on_invoke_tool(
            ToolContext(None, tool_name="refund", tool_call_id="1", tool_arguments=arguments), arguments
        )

    server.govern()
    assert (refund.description, list(refund.params_json_schema["properties"])) == ("Pay a customer back.", ["amount", "currency"])
    assert asyncio.run(invoke(10)) == "paid"
    assert "more than 5000 USD" in str(asyncio.run(invoke(9000)))
