"""The page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page(daemon):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(daemon.url) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.message))
        page.goto(daemon.url)
        yield page
        browser.close()
        assert not faults


def test_readings_alarms_and_history_are_shown_as_text(page):
    expect(page.locator(".dial:not(.stale)").first).to_contain_text("3.2 m")
    expect(page.locator(".dial.stale")).to_contain_text("Stale: last 10 min ago")
    expect(page.locator("#alarms")).to_contain_text("went off")
    expect(page.locator("#plot svg")).to_be_visible()
    page.select_option("[name=what]", "Depth")
    expect(page.locator("#plot")).to_contain_text("3.2 metres")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_questions_follow_each_other(page):
    for question, answer in [("How deep is it?", "3.2 metres"), ("In feet?", "10.5 feet")]:
        page.get_by_label("Question").fill(question)
        page.keyboard.press("Enter")
        expect(page.locator("#answer")).to_contain_text(answer)


def test_the_anchor_watch_is_set_and_cleared(page):
    page.get_by_label("Radius").fill("55")
    page.get_by_role("button", name="Set here").click()
    expect(page.locator("#anchor")).to_contain_text("within the limit of 55 metres")
    expect(page.locator(".swing .boat")).to_be_visible()
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#anchor")).to_contain_text("No anchor watch is set")


def test_night_mode_is_red_on_black_and_is_remembered(page):
    page.get_by_role("button", name="Night").click()
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(0, 0, 0)")
    expect(page.locator(".dial b").first).to_have_css("color", "rgb(224, 0, 0)")


def test_a_lost_daemon_is_not_shown_as_live(page, daemon):
    expect(page.locator("#lost")).to_be_hidden()
    daemon.process.kill()
    expect(page.locator("#lost")).to_be_visible(timeout=15_000)
