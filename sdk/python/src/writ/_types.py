"""What is sent and what comes back. Replies have the API's field names."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any, Literal, TypedDict

Verdict = Literal["allow", "escalate", "block"]


class Fields(TypedDict, total=False):
    """What a charter reads of a call, beside its agent, tool and session. `Call` takes each as a keyword."""

    operation: str | None
    resource: str | None
    model: str | None
    task_id: str | None
    branch_id: str | None
    actor_id: str | None
    flow_id: str | None
    tenant: str | None
    url: str | None
    mcp_endpoint: str | None
    adapter_mode: str | None


FIELDS = tuple(Fields.__annotations__)


@dataclass(frozen=True)
class Call:
    """An action that an agent proposes. Without a `request_id`, each `intercept` makes a new one."""

    agent: str
    tool: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    _: KW_ONLY
    session: str | None = None
    content: str | None = None
    metadata: Mapping[str, object] | None = None
    request_id: str | None = None
    operation: str | None = None
    resource: str | None = None
    model: str | None = None
    task_id: str | None = None
    branch_id: str | None = None
    actor_id: str | None = None
    flow_id: str | None = None
    tenant: str | None = None
    url: str | None = None
    mcp_endpoint: str | None = None
    adapter_mode: str | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A rule that fired."""

    policy_id: str
    rule_id: str
    decision: Verdict
    reason: str


@dataclass(frozen=True, kw_only=True)
class Judgement:
    decision: Verdict
    reasoning: str
    policies_triggered: list[Finding]
    collective_limits: list[dict[str, Any]]

    @property
    def allowed(self) -> bool:
        return self.decision == "allow"

    def __bool__(self) -> bool:
        # `if client.intercept(call):` must not run a blocked call.
        return self.allowed


@dataclass(frozen=True, kw_only=True)
class Answer(Judgement):
    """A sealed decision. It is true only if the call may go ahead."""

    decision_id: str
    request_id: str
    created_at: datetime
    escalation_id: str | None = None
    replayed: bool = False
    evidence: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Step(Judgement):
    """How one call of a plan would go, after those before it."""

    what_it_would_take: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A pre-flight. It has the strictest decision of its steps, and is true only if that is allow."""

    decision: Verdict
    steps: list[Step]

    def __bool__(self) -> bool:
        return self.decision == "allow"


@dataclass(frozen=True, kw_only=True)
class Escalation:
    """Where a call that was put to a person stands. It is true only if it is approved."""

    escalation_id: str
    status: Literal["pending", "approved", "rejected", "used", "expired"]
    resolver: str | None = None
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.status == "approved"


@dataclass(frozen=True, kw_only=True)
class Registration:
    """The current version of a tool, and whether registering made it."""

    name: str
    version: int
    changed: bool


@dataclass(frozen=True, kw_only=True)
class Tool:
    """A version of a tool's schema. Only `get_tool` fills `history` and `paths`."""

    name: str
    version: int
    schema: dict[str, Any]
    history: list[dict[str, Any]] = field(default_factory=list)
    paths: list[dict[str, Any]] = field(default_factory=list)
