"""Why a call may not go ahead, in words that a model can act on."""

from ._types import Answer, Escalation


class WritError(Exception):
    """Writ gave no leave. `code` is one of the API's, or `unreachable`, `bad_reply`, `settings` or `refused`."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[object, ...]:  # task queues pickle exceptions
        return type(self), (str(self), self.code)


class Refused(WritError):
    """The rules or a person said no, or nobody has said yes yet. `escalation` is set if the call waited."""

    def __init__(self, message: str, answer: Answer, escalation: Escalation | None = None) -> None:
        super().__init__(message, "refused")
        self.answer = answer
        self.escalation = escalation

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.answer, self.escalation)


def refusal(tool: str, answer: Answer, escalation: Escalation | None) -> Refused:
    # The answer's own reasoning names only the first rule.
    findings = [f for f in answer.policies_triggered if f.decision != "allow"]
    reasons = "; ".join(f"{f.reason.removesuffix('.')} ({f.policy_id}/{f.rule_id})" for f in findings)
    reasons = reasons or answer.reasoning.removesuffix(".")
    if answer.decision == "block":
        return Refused(f"{tool} did not run. It is blocked: {reasons}.", answer)
    if escalation is None or escalation.status in ("pending", "approved", "used"):
        state = f"Once escalation {answer.escalation_id} is approved, make the same call again."
    elif escalation.status == "rejected":
        state = f"{escalation.resolver} rejected it: {escalation.reason}"
        return Refused(f"{tool} did not run, and should not be tried again: {reasons}. {state}", answer, escalation)
    else:
        state = "The request expired."
    return Refused(f"{tool} did not run. It needs a person's approval: {reasons}. {state}", answer, escalation)
