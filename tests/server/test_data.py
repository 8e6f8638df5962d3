"""Changing a served policy's data."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._policy import engine_of
from asp_policy._server.app import Access
from asp_policy._server.changes import Update, read_update
from tests.server.harness import Server, publish, until

TEXT = """%@ data member: table(user: string) file "member.csv"
%@ data blocked: table(user: string)
%@ input user: string
%@ output allowed: bool
allowed :- user(U), member(U), not blocked(U).
"""
BASE = "/v1/policies/access"
WRITER = {"Authorization": "Bearer writer"}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "member.csv").write_text("user\nann\nbob\n")
    (tmp_path / "access.lp").write_text(TEXT)
    return tmp_path / "access.lp"


def serving(path, *arguments):
    variables = {"ASPPOLICY_DATA_TOKEN": "writer"}
    return Server(path, "--workers", 2, *arguments, token="reader", environment=variables)


def change(server, table, action, *users):
    return server.post(f"{BASE}/data/{table}/{action}", {"rows": [[user] for user in users]}, WRITER)


def allowed(server):
    """From every worker, as far as a few requests at once reach them."""
    with ThreadPoolExecutor(4) as pool:
        body = {"claim": "allowed", "vary": "user"}
        first, *others = pool.map(lambda _: server.post(f"{BASE}/select", body).data, range(8))
    assert others == [first] * 7
    return first["values"]


def test_changes_are_off_by_default(path):
    with Server(path, "--workers", 1, "--data", f"blocked={path.parent / 'member.csv'}") as server:
        assert change(server, "blocked", "replace").status == 403
        assert allowed(server) == []
        assert f"{BASE}/data" not in server.get("/openapi.json").data["paths"]
    with pytest.raises(PolicyError, match="must differ"):
        Access("same", "same")


def test_changes(path):
    with serving(path) as server:
        ask = {"claim": "allowed", "facts": {"user": "ann"}}
        assert server.post(f"{BASE}/verdict", ask).status == 409
        assert change(server, "blocked", "add", "bob").status == 409
        assert server.post(f"{BASE}/data/blocked/replace", {"rows": []}).status == 401
        assert server.post(f"{BASE}/verdict", ask, WRITER).status == 401
        assert server.post(f"{BASE}/data/blocked/replace", {"rows": "member.csv"}, WRITER).status == 400
        assert change(server, "blocked", "replace").data["rows"] == {"member": 2, "blocked": 0}
        for action, verdict in [("add", "invalid"), ("remove", "valid")] * 5:
            state = change(server, "blocked", action, "ann").data["policy"]
            assert server.post(f"{BASE}/verdict", ask).data == {"verdict": verdict, "policy": state}
        assert state["data_version"] == Policy.load(path, data={"blocked": []}).data.version

        changes = [
            {"action": "add", "table": "member", "rows": [{"user": "cy"}]},
            {"action": "add", "table": "blocked", "rows": [["bob"], [7]]},
        ]
        assert server.post(f"{BASE}/data", {"changes": changes}, WRITER).status == 422
        assert allowed(server) == ["ann", "bob"]
        changes[1]["rows"].pop()
        assert server.post(f"{BASE}/data", {"changes": changes}, WRITER).status == 200
        assert allowed(server) == ["ann", "cy"]
        assert f"{BASE}/data/member/add" in server.get("/openapi.json").data["paths"]

        workers = server.workers()
        for worker in workers:
            worker.kill()
        until(lambda: server.metric("workers_lost_total") >= len(workers))
        assert change(server, "member", "add", "di").status == 200
        assert allowed(server) == ["ann", "cy", "di"]


def test_reloading(path):
    def reloaded(file, text):
        before = server.metric("reloads_total")
        publish(file, text)
        until(lambda: server.metric("reloads_total") > before)
        return [problem["code"] for problem in server.health("access")["reload_errors"]]

    members = path.parent / "member.csv"
    with serving(path) as server:
        change(server, "blocked", "replace", "bob")
        assert reloaded(members, "user\nann\nbob\ncy\n") == []
        assert allowed(server) == ["ann", "cy"]

        members.write_text("user\nann\n")  # which may be half of it
        until(lambda: "not seen to be renamed" in server.errors)
        assert allowed(server) == ["ann", "cy"]
        server.process.send_signal(signal.SIGHUP)
        until(lambda: not server.health("access")["reload_errors"])
        assert allowed(server) == ["ann"]

        change(server, "member", "add", "bob", "di")
        assert reloaded(path, TEXT.replace("not blocked(U)", 'not blocked(U), U != "ann"')) == []
        assert allowed(server) == ["di"]
        wider = TEXT.replace("blocked: table(", "blocked: table(n: int, ").replace(
            "blocked(U", "blocked(_, U"
        )
        assert reloaded(path, wider) == ["changed-data"]
        assert reloaded(path, TEXT) == []
        assert reloaded(members, "user\nbob\n") == ["changed-data"]
        assert allowed(server) == ["ann", "di"]


def test_only_the_present_rows_are_kept(path):
    """A new worker gets what the server keeps, and so neither grows with the number of changes."""
    policy, changed, workers = Policy.load(path), {}, {}
    for number in range(20):
        action, body = ("add", "remove")[number % 2], b'{"rows": [["user_%d"]]}' % (number // 2)
        update, changed = read_update(engine_of(policy).model, changed, ("member", action), body)
        assert bool(update.whole) == (number == 0)
        workers = update.applied_to(workers)
        policy.data.replace("member", list(*changed.values()))
    for tables in changed, workers, Update(changed).applied_to({}):
        assert sorted(*tables.values()) == [("ann",), ("bob",)]
