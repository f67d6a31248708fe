"""From a tool's schema to the receipt of an approved call."""

import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

SCHEMA = {
    "type": "object",
    "required": ["amount", "currency"],
    "properties": {"amount": {"type": "number"}, "currency": {"type": "string", "enum": ["EUR", "USD"]}},
}


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def load_history(server):
    start = datetime.now(UTC) - timedelta(days=2)
    calls = [("ada", 0, 40), ("ada", 1, 900), ("bea", 2, 40), ("bea", 3, 40), ("bea", 4, 40), ("cat", 5, 40)]
    lines = [
        {"time": (start + timedelta(minutes=minute)).isoformat(), "agent": agent, "tool": "refund"}
        | {"arguments": {"amount": amount, "currency": "EUR"}}
        for agent, minute, amount in calls
    ]
    (server.folder / "calls.jsonl").write_text("\n".join(map(json.dumps, lines)))
    server.run("import", server.folder / "calls.jsonl")
    for agent in ("ada", "bea"):
        server.run("agents", "set", agent, "--department", "support")


def build(page, inspect):
    page.get_by_role("link", name="Build it yourself").click()
    field(page, "Mandate name").fill("refunds")
    press(page, "Typed rule on a tool")
    typed = page.get_by_role("region", name="Typed rule on a tool")
    expect(field(typed, "Tool")).to_be_focused()
    field(typed, "Tool").select_option("refund")
    field(typed, "Field").select_option("amount")
    expect(field(typed, "Operator").locator("option[value=contains]")).to_have_count(0)
    field(typed, "Operator").select_option(">")

    value = field(typed, "Value")
    value.press_sequentially("5oo")
    expect(value).to_have_attribute("aria-invalid", "true")
    expect(typed.get_by_text("Write a plain number")).to_be_visible()
    expect(value).to_be_focused()
    inspect(page, "build-error")
    for key in ("Backspace", "Backspace", "0", "0"):
        page.keyboard.press(key)
    expect(typed).to_contain_text("Escalate refund when amount is more than 500.")

    press(page, "Collective limit")
    shared = page.get_by_role("region", name="Collective limit")
    field(shared, "Family of tools").fill("refund*")
    field(shared, "Max calls").fill("3")
    field(shared, "Window").fill("10")
    field(shared, "Scope").select_option("department")
    field(shared, "Then").select_option("block")
    expect(page.get_by_role("status")).to_have_text("Valid, with 2 rules.")
    expect(page.get_by_role("group", name="The mandate as YAML")).to_contain_text("window_seconds: 600")
    with page.expect_download() as download:
        press(page, "Download YAML")
    assert download.value.suggested_filename == "refunds.yaml"
    return download.value.path()


def test_a_rule_is_built_ratified_and_obeyed(server, tab, inspect):
    load_history(server)
    page = tab(server.url + "charter", server.key)
    inspect(page, "charter-empty")
    page.get_by_role("link", name="Register a tool").click()
    field(page, "Schema").fill(json.dumps(SCHEMA))
    field(page, "Tool name").fill("refund")
    press(page, "Register")
    expect(page.get_by_role("row", name="currency")).to_contain_text("EUR, USD")

    file = build(page, inspect)
    press(page, "Run the backtest")
    impact = page.get_by_role("region", name="Cross-agent impact")
    expect(impact.get_by_role("img", name="1 allowed, 1 escalated, 0 blocked")).to_be_visible()
    expect(impact.get_by_role("img", name="2 allowed, 0 escalated, 1 blocked")).to_be_visible()
    expect(impact.get_by_role("rowheader")).to_have_count(3)
    impact.get_by_text("1 call of ada would change").click()
    expect(impact.get_by_text("amount: 900")).to_be_visible()
    field(page, "Values to try").fill("30, 1000")
    press(page, "Run the sweep")
    expect(page.get_by_role("region", name="Sweep").get_by_role("rowheader")).to_have_text(["30", "1,000"])
    inspect(page, "backtest")

    page.go_back()
    expect(field(page, "Max calls")).to_have_value("3")
    page.go_forward()
    press(page, "Ratify refunds")
    expect(page.get_by_role("status")).to_contain_text("Ratified")
    assert "Nothing changes" in server.run("diff", file)

    phone = tab(server.url, server.new_key("approver", "bo"), viewport={"width": 360, "height": 740}, has_touch=True)
    expect(phone.get_by_text("Nothing waits for you")).to_be_visible()
    assert server.decide("ada", "refund", amount=750, currency="EUR")["decision"] == "escalate"
    phone.get_by_role("link", name="ada wants refund").tap()
    field(phone, "Your reason").fill("The customer was charged twice.")
    phone.get_by_role("button", name="Approve").tap()
    expect(phone.get_by_role("status")).to_contain_text("Approved")
    inspect(phone, "escalation-approved")

    page.get_by_role("link", name="Decisions").click()
    page.get_by_role("link", name="Start a live tail").click()
    expect(page.get_by_role("link", name="Stop the live tail")).to_be_visible()
    assert server.decide("ada", "refund", amount=750, currency="EUR")["decision"] == "allow"
    page.get_by_role("row", name="approved").get_by_role("link").first.click()
    expect(page.get_by_role("region", name="Findings")).to_contain_text("Waived by an approval")
    expect(page.get_by_role("region", name="Counters")).to_contain_text("1 of 3")
    expect(page.get_by_role("region", name="Verification")).to_contain_text("Verified.")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    server.run("verify", download.value.path(), "--key", server.run("vault", "key").strip())
