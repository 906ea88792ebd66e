"""The dashboard under test: in this process with Streamlit's AppTest, or as a real server seen through Chromium."""

import html
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlsplit

import pytest

from freemind_dagster.dashboard.serving import server
from tests.debate.stage import until
from tests.support.ports import free_port

# What must show as it is written, and load nothing.
HOSTILE = "**gras** ![x](http://127.0.0.1:{port}/a.png) <img src='http://127.0.0.1:{port}/b.png'> <b>fort</b> :red[r]"


def open_view(name, home, monkeypatch, room="pages", **query):
    """Run one page, or one of the `components`, without a browser, and return its AppTest."""
    from streamlit.testing.v1 import AppTest

    monkeypatch.setenv("FREEMIND_HOME", str(home.root))
    app = AppTest.from_string(
        f"from freemind_dagster.dashboard.{room} import {name}\n{name}.render()", default_timeout=90
    )
    app.query_params.update(query)
    app.run()
    assert not app.exception, app.exception
    return app


def shown(app):
    """The text that went through `dashboard.components.safe`, one element per line."""
    bodies = (element.proto.body for element in app.get("html"))
    return "\n".join(html.unescape(re.sub(r"(<[^>]*>)+", " ", body)).strip() for body in bodies)


@contextmanager
def dashboard(home, **variables):
    """`freemind dashboard` on a free loopback port. Yields its address."""
    port = free_port()
    with home.start("dashboard", "--port", port, env=variables, stderr=None) as command:
        try:
            assert command.stdout.readline().startswith("Ready")
            yield f"http://127.0.0.1:{port}"
        finally:
            command.terminate()
            try:
                command.wait(40)
            except subprocess.TimeoutExpired:
                command.kill()


@pytest.fixture(scope="session")
def _pages_server(tmp_path_factory):
    link, port = tmp_path_factory.mktemp("served") / "home", free_port()
    command = server.command("127.0.0.1", port)
    with subprocess.Popen(command, env=os.environ | {"FREEMIND_HOME": str(link)}) as streamlit:
        try:
            until(lambda: _answers(port), 120)
            yield link, f"http://127.0.0.1:{port}"
        finally:
            streamlit.kill()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def address(_pages_server, home):
    """One server for all tests, which shows this one's home. Unlike `dashboard`, it publishes nothing."""
    link, address = _pages_server
    link.unlink(missing_ok=True)
    link.symlink_to(home.root)
    return address


@contextmanager
def chromium(address, width=1440, height=1000, reviewer="Alice"):
    """Yields a page, and the list of its requests to anywhere but `address`. Those are stopped in the browser."""
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    strays = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        expect.set_options(timeout=90_000)
        try:
            yield window(browser, address, reviewer, width, height, strays), strays
        finally:
            browser.close()


def window(browser, address, reviewer, width=1440, height=1000, strays=None):
    """One person's page, with cookies of its own. It remembers `reviewer`; with None, the dashboard asks for a name.

    For a second person, pass the first one's `page.context.browser`.
    """

    def stop(route):
        if strays is not None:
            strays.append(route.request.url)
        route.abort()

    context = browser.new_context(viewport={"width": width, "height": height}, locale="fr-FR")
    context.route(re.compile(rf"^https?://(?!{re.escape(urlsplit(address).netloc)}/)"), stop)
    context.set_default_timeout(90_000)
    if reviewer:
        context.add_cookies([{"name": "freemind_reviewer", "value": quote(reviewer), "url": address}])
    return context.new_page()


def sign_in(page, name):
    page.get_by_role("textbox", name="Votre nom").fill(name)
    page.get_by_role("button", name="Entrer").click()
    page.get_by_role("button", name="Entrer").wait_for(state="detached")


def settle(page):
    """Wait until Streamlit has drawn the page."""
    page.wait_for_timeout(500)
    page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")
    page.wait_for_selector("[data-testid=stSkeleton]", state="detached")


def choose(page, field, option):
    """A list closes if the page moves under it, and a person then opens it again."""
    from playwright.sync_api import TimeoutError

    for timeout in (5_000, 10_000):
        page.get_by_role("combobox", name=field).click()
        with suppress(TimeoutError):
            return page.get_by_role("option", name=option).click(timeout=timeout)
        page.keyboard.press("Escape")
    page.get_by_role("combobox", name=field).click()
    return page.get_by_role("option", name=option).click()


def click(app, label):
    """Press the AppTest's button whose label starts so."""
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception, app.exception
