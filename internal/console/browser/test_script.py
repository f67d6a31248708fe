"""What the script adds to the pages."""

import json
import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

MANDATE = "id: slow\nrules: [{id: words, type: content_pattern, decision: block, conditions: {patterns: [%s]}}]"


def paste(page, mandate):
    page.get_by_label("Mandate", exact=True).fill(mandate)
    page.get_by_role("button", name="Open it").click()
    expect(page.get_by_role("status")).to_contain_text("Valid")


def test_a_long_backtest_shows_progress_and_can_be_cancelled(server, tab):
    time = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    lines = (json.dumps({"time": time, "agent": "a", "tool": "t", "arguments": {"text": f"{n} " * 80}}) for n in range(40_000))
    (server.folder / "calls.jsonl").write_text("\n".join(lines))
    server.run("import", server.folder / "calls.jsonl")
    page = tab(server.url + "wizard", server.key)
    paste(page, MANDATE % ", ".join(f"'(\\d+ ){{{n}}}\\D\\D'" for n in range(2, 62)))

    page.get_by_role("button", name="Run the backtest").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"\d of 40,000 calls replayed"))
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("button", name="Run the backtest")).to_be_focused()
    while "POST /console/backtest" not in server.log.read_text():
        page.wait_for_timeout(50)
    assert '"cancelled":true' in server.log.read_text()


def test_a_draft_outlives_a_reload(server, tab):
    page = tab(server.url + "wizard", server.key)
    paste(page, MANDATE % "secret")
    page.get_by_label("What it is for").press_sequentially("Two  words ", delay=120)
    expect(page.get_by_role("group", name="The mandate as YAML")).to_contain_text("words")
    expect(page.get_by_label("What it is for")).to_have_value("Two  words ")
    page.reload()
    expect(page.get_by_label("Patterns")).to_have_value("secret")
    expect(page.get_by_label("What it is for")).to_have_value("Two  words")

    page.get_by_role("link", name="Build it yourself").click()
    page.get_by_role("button", name="Collective limit").click()
    expect(page.get_by_label("Max calls")).to_be_visible()
    page.get_by_role("button", name="Continue it").click()
    expect(page.get_by_label("Patterns")).to_have_value("secret")


def test_the_theme_is_kept_and_a_revoked_key_is_signed_out(server, tab):
    page = tab(server.url + "keys", server.key)
    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.get_by_role("button", name="Dark").click()
    page.get_by_label("Name", exact=True).fill("cy")
    page.get_by_label("Role").select_option("auditor")
    page.get_by_role("button", name="Create the key").click()
    watcher = tab(server.url, page.locator("#secret").inner_text())
    page.reload()
    assert page.evaluate(colour) != light

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke cy").click()  # there is one, though the page was reloaded
    expect(watcher.get_by_role("heading", name="Sign in")).to_be_visible()
