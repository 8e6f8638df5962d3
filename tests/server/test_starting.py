"""What the command refuses to start with. None of these gets as far as a worker."""

import socket

import pytest
from click.testing import CliRunner

from asp_policy._cli import main
from tests.server.harness import BROKEN


@pytest.fixture
def refusal(monkeypatch):
    monkeypatch.setattr("asp_policy._server.connections.run", lambda *_: pytest.fail("it started"))

    def run(*arguments, **environment):
        result = CliRunner().invoke(main, ["serve", "--port", "0", *map(str, arguments)], env=environment)
        assert result.exit_code == 2
        return result.stderr

    return run


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_beyond_loopback_needs_a_token(refusal, policy, host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    assert "needs a token" in refusal(policy, "--host", host)


def test_a_token_must_be_one(refusal, policy, tmp_path):
    assert "is empty" in refusal(policy, ASPPOLICY_TOKEN=" ")
    assert "no such file" in refusal(policy, "--token-file", tmp_path / "token")
    (tmp_path / "token").write_text("two words\n")
    message = refusal(policy, "--token-file", tmp_path / "token")
    assert "one word" in message and "two words" not in message


def test_a_port_that_is_taken(refusal, policy):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal(policy, "--port", taken.getsockname()[1])


def test_policies_that_cannot_be_served(refusal, policy):
    assert "both called `travel`" in refusal(policy, policy)
    assert "not signed off" in refusal(policy, "--require-signoff")
    assert "not a file" in refusal(policy.parent)
    policy.write_text(BROKEN)
    assert "did you mean `manager_approved`" in refusal(policy)
    policy.write_text("\n")
    assert "is empty" in refusal(policy)


def test_a_log_that_could_not_do_its_job(refusal, policy, tmp_path):
    assert "cannot write the decision log" in refusal(policy, "--log", tmp_path / "absent/log.db")
    assert "did you mean `cost_eur`" in refusal(policy, "--log", tmp_path / "log.db", "--redact", "cost_euro")
    assert "--redact needs --log" in refusal(policy, "--redact", "cost_eur")
