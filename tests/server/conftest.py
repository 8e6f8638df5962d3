import pytest

from tests.server.harness import ROOT, TRAVEL, Server

POLICIES = ["rules/travel.lp", "rules/bike.lp", "rules/prior_auth.srg", "tests/server/kinds.lp"]


@pytest.fixture(scope="package")
def server():
    """With the default limits. No test may change it."""
    with Server(*(ROOT / path for path in POLICIES)) as running:
        yield running


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "travel.lp"
    path.write_text(TRAVEL)
    return path
