"""Every page, on the demo's airport."""

from playwright.sync_api import expect

PAGES = {
    "overview": "?last=7d",
    "charter": "charter",
    "policy": "policy?id=airport",
    "tool": "tool?name=payment",
    "register": "tools/register",
    "build": "build?policy=airport",
    "decisions": "decisions?from=7d",
    "timeline": "session?agent=hvac-a1",
    "agents": "agents",
    "keys": "keys",
    "exports": "exports",
    "escalations": "escalations",
}


def test_every_page_is_accessible_wide_and_narrow(demo_link, tab, inspect):
    page, root = tab(demo_link), demo_link.partition("sign-in")[0]
    expect(page.get_by_role("button", name="Sign in")).to_be_focused()
    assert "key" not in page.url
    inspect(page, "sign-in")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Escalations waiting")).to_contain_text("hvac_setpoint_lower")

    for name, path in PAGES.items():
        page.goto(root + path)
        inspect(page, name)
    page.get_by_role("article").get_by_role("link").first.click()
    expect(page.get_by_label("Your reason")).to_be_visible()
    inspect(page, "escalation")
    page.get_by_label("Your reason").fill("A crowd.")
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("link", name="Open its receipt").click()
    expect(page.get_by_text("Verified.")).to_be_visible()
    inspect(page, "receipt")
    page.goto(root + "escalations?status=used")
    expect(page.get_by_role("article")).to_have_count(1)

    page.goto(root + "charter")
    page.get_by_label("Agent", exact=True).fill("payments")
    page.get_by_label("Tool", exact=True).fill("payment")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Ask")).to_contain_text("airport/payment-cap")
    page.get_by_role("button", name="Backtest").click()
    page.get_by_text("calls of hvac-a2 would change").click()
    page.get_by_role("button", name="List all").first.click()
    expect(page.get_by_role("heading", name="Calls that would change")).to_be_visible()
    inspect(page, "calls")

    page.get_by_role("link", name="Wizard").click()
    inspect(page, "wizard")
    page.get_by_role("button", name="Suggest a mandate").click()
    expect(page.get_by_role("heading", name="Review the draft")).to_be_visible()
    inspect(page, "review")
