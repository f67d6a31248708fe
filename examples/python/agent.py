"""An agent with one guarded tool. docs/sdk.md says how to run it."""

from decimal import Decimal

import writ


@writ.guard(agent="support")
def refund(order: str, amount: Decimal, currency: str = "USD") -> str:
    """Pay a customer back."""
    return f"Refunded {amount} {currency} for {order}."


if __name__ == "__main__":
    for order, amount in [("A-1", "19.90"), ("A-2", "800"), ("A-3", "9000")]:
        try:
            print(refund(order, Decimal(amount)))
        except writ.Refused as refusal:
            print(refusal)  # a real agent gives this to its model as the tool's result
