"""A decision is stored before it is sent."""

from asp_policy import DecisionLog, Policy
from bench.load import drive, trips
from tests.server.harness import CHECK, ROOT, Server


def test_a_failing_log_withholds_decisions_and_a_kill_loses_none(policy, tmp_path):
    folder, kinds = tmp_path / "logs", ROOT / "tests/server/kinds.lp"
    folder.mkdir()
    log = folder / "log.db"
    with Server(policy, kinds, "--log", log, "--redact", "code") as server:
        answers = [{"name": "items", "value": [{"paid": True}]}, {"name": "items[1].amount", "value": 101}]
        body = {"claim": "allowed", "facts": {"code": "hidden value"}, "answers": answers}
        step = server.post("/v1/policies/kinds/interview", body)

        folder.rename(tmp_path / "moved")
        withheld = server.post(CHECK, trips(1)[0])
        assert (withheld.status, set(withheld.data)) == (503, {"error", "format"})
        assert "X-Decision-Id" not in withheld.headers
        assert server.get("/health").data["status"] == "degraded" and server.metric("log_failing") == 1
        (tmp_path / "moved").rename(folder)

        exchanges, _ = drive(server.port, CHECK, trips(400), 16, {200: server.process.kill})
    stored = {decision.id: decision for decision in DecisionLog(log).search(limit=None)}
    assert 184 <= len(exchanges) < 400
    for one in exchanges:
        assert stored[one.header("x-decision-id")].result["verdict"] == one.data["verdict"]
    logged = stored[step.headers["X-Decision-Id"]]
    assert (logged.source, logged.method, logged.verdict) == ("server", "check", "invalid")
    assert logged.facts == {"items": [{"amount": 101, "paid": True}]}
    assert not any(b"hidden value" in file.read_bytes() for file in folder.iterdir())
    assert not DecisionLog(log).replay(Policy.load(policy)).changed
