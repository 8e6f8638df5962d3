"""No test can find a real key or a hosted model, or touch the user's cache."""

import os
from contextlib import ExitStack

import pytest

from tests.browser import SIZES, chromium, opened
from tests.loopback import KEY, ScriptedModel


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "OPENAI_", "ASPPOLICY_")):
                patch.delenv(name)
        patch.setenv("ANTHROPIC_CONFIG_DIR", str(tmp_path_factory.mktemp("no_credentials")))
        patch.setenv("ASPPOLICY_CACHE", str(tmp_path_factory.mktemp("cache")))
        # No host is trusted, and no client spends its start on reading certificates.
        patch.delenv("SSL_CERT_FILE", raising=False)
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("no_certificates")))
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture
def scripted(monkeypatch):
    """Starts a server with scripted replies, and points the environment at it."""
    monkeypatch.setattr("asp_policy._llm.client._FIRST_WAIT", 0.001)
    with ExitStack() as servers:

        def start(script):
            server = servers.enter_context(ScriptedModel(script))
            monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
            monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            return server

        yield start


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session, since Playwright holds the thread's event loop while it runs."""
    with chromium() as running:
        yield running


@pytest.fixture
def tab(browser):
    with opened(browser, "laptop") as page:
        yield page


@pytest.fixture(params=SIZES)
def sized_tab(browser, request):
    """The test runs at a laptop's size and at a phone's."""
    with opened(browser, request.param) as page:
        yield page
