"""Have Writ decide an agent's tool calls before they run. Start with `guard`."""

from ._client import AsyncClient, Client
from ._errors import Refused, WritError
from ._guard import guard, register_guarded
from ._trace import trace
from ._types import Answer, Call, Escalation, Fields, Finding, Plan, Registration, Step, Tool

__all__ = [
    "Answer",
    "AsyncClient",
    "Call",
    "Client",
    "Escalation",
    "Fields",
    "Finding",
    "Plan",
    "Refused",
    "Registration",
    "Step",
    "Tool",
    "WritError",
    "guard",
    "register_guarded",
    "trace",
]
