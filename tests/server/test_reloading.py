"""One round of the watcher at a time, in this process; then a whole server."""

import asyncio
import signal
from dataclasses import replace

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._server.queries import ServerSettings
from asp_policy._server.service import Service
from asp_policy._server.worker import attempt_load
from asp_policy._signoff import Signoff, document_digest
from tests.mcp.support import connected
from tests.server.harness import BROKEN, CHECK, STRICTER, TRAVEL, Server, is_gone, publish, until

CUT = TRAVEL.partition("%@ rule booking")[0]


class Watched:
    def __init__(self, path, **options):
        self.settings = ServerSettings(workers=1, max_slow=1, max_requests=1, max_body=1, **options)
        self.service = Service([str(path)], self.settings, lambda text: None)
        self.served = self.service.policies["travel"]
        self.first = self.digest
        self.meanwhile = lambda: None

    @property
    def digest(self):
        return self.served.version.model.digest

    @property
    def codes(self):
        return [problem.code for problem in self.served.problems]

    async def run(self, call):
        loaded = attempt_load(call[1], self.settings)
        self.meanwhile()
        return loaded

    async def warm(self, call):
        pass

    def settled(self):
        """Whether the watcher is done with the files as they are."""
        return asyncio.run(self.served._reload(self, self, self.served._look())) is None


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "empty"),
        (TRAVEL.partition("%@ input")[0], "empty"),
        (TRAVEL.replace("policy travel", "policy trips"), "renamed"),
        (TRAVEL.replace("cost_eur", "cost"), "redacted"),
        (None, "file"),
    ],
    ids=["empty", "no rules", "renamed", "redacted input renamed", "deleted"],
)
def test_what_leaves_the_old_version_in_service(policy, text, code):
    watched = Watched(policy, redact=("cost_eur",))
    policy.unlink() if text is None else policy.write_text(text)
    assert watched.settled()
    assert (watched.digest, watched.codes) == (watched.first, [code])
    policy.write_text(TRAVEL)
    assert watched.settled() and watched.codes == []


def in_place(path, text):
    path.write_text(text)


def anew(path, text):
    path.unlink()
    path.write_text(text)


def after_a_backup(path, text):
    path.rename(path.with_suffix(".bak"))
    path.write_text(text)


def after_a_rename(path, text):
    publish(path, "% to be written\n")
    path.write_text(text)


@pytest.mark.parametrize("write", [in_place, anew, after_a_backup, after_a_rename])
@pytest.mark.parametrize("half", [CUT, STRICTER.partition("%@ rule booking")[0]], ids=["cut", "edited"])
def test_half_of_a_policy_is_never_served(policy, write, half):
    watched = Watched(policy)
    write(policy, half)
    assert watched.settled() and (watched.digest, watched.codes) == (watched.first, ["unconfirmed"])
    publish(policy, half)
    assert watched.settled() and (watched.digest, watched.codes) == (Policy.parse(half).digest, [])


@pytest.mark.parametrize("is_new", [False, True])
def test_nor_is_half_of_an_included_file(policy, is_new):
    part, including = policy.with_name("part.lp"), TRAVEL + '%@ shared refused/0\n#include "part.lp".\n'
    if not is_new:
        part.write_text("refused :- tenure_months(0).\nrefused :- tenure_months(1).\n")
        policy.write_text(including)
    watched = Watched(policy)
    part.write_text("refused :- tenure_months(2).\n")
    publish(policy, including + "% changed\n")
    until(watched.settled)
    assert (watched.digest, watched.codes) == (watched.first, ["unconfirmed"])
    watched.service.reload()
    assert watched.settled() and watched.digest == Policy.load(policy).digest


def test_a_request_to_reload_covers_no_later_write(policy):
    watched = Watched(policy)
    watched.service.reload()
    policy.write_text(CUT)
    assert watched.settled() and (watched.digest, watched.codes) == (watched.first, ["unconfirmed"])


def test_a_file_may_be_renamed_from_another_folder(policy):
    watched, staged = Watched(policy), policy.parent / "staging" / "next.lp"
    staged.parent.mkdir()
    staged.write_text(STRICTER)
    staged.replace(policy)
    policy.chmod(0o600)
    assert watched.settled() and watched.digest == Policy.parse(STRICTER).digest


def test_a_swapped_link_puts_a_whole_folder_in_service(tmp_path):
    for number in "12":
        (tmp_path / number).mkdir()
        (tmp_path / number / "travel.lp").write_text(TRAVEL + '%@ shared refused/0\n#include "part.lp".\n')
        (tmp_path / number / "part.lp").write_text(f"refused :- tenure_months({number}).\n")
        (tmp_path / f"to_{number}").symlink_to(number)
    (tmp_path / "to_1").replace(tmp_path / "current")
    (policy := tmp_path / "travel.lp").symlink_to("current/travel.lp")
    watched = Watched(policy)
    (tmp_path / "to_2").replace(tmp_path / "current")
    until(watched.settled)
    assert (second := watched.digest) == Policy.load(policy).digest != watched.first
    anew(policy, CUT)
    until(watched.settled)
    assert (watched.digest, watched.codes) == (second, ["unconfirmed"])


def test_a_server_takes_a_file_that_was_written_in_place_only_on_sighup(policy):
    with Server(policy) as server:
        first = server.health()["digest"]
        policy.write_text(STRICTER.partition("%@ rule booking")[0])
        until(lambda: server.health()["reload_errors"] or server.health()["digest"] != first)
        assert server.health()["digest"] == first
        assert f"kill -HUP {server.process.pid}" in until(lambda: server.errors)
        policy.write_text(STRICTER)
        server.process.send_signal(signal.SIGHUP)
        until(lambda: server.health()["digest"] == Policy.parse(STRICTER).digest)
        assert server.get("/health").data["status"] == "ok"


def test_a_file_that_changes_during_the_load_is_not_taken(policy):
    watched = Watched(policy)
    policy.write_text(STRICTER)
    watched.meanwhile = lambda: policy.write_text(STRICTER + "% more\n")
    assert not watched.settled() and watched.digest == watched.first


def test_included_files_are_watched_even_while_they_are_missing(policy):
    watched, part = Watched(policy), policy.with_name("part.lp")
    publish(policy, TRAVEL + '%@ shared refused/0\n#include "part.lp".\n')
    assert not watched.settled()  # the new file has not been seen to be still
    assert watched.settled() and watched.codes == ["include"]
    assert str(part) in watched.served._paths
    publish(part, "refused :- tenure_months(0).\n")
    assert watched.settled() and watched.digest == Policy.load(policy).digest
    part.write_text("")
    assert watched.settled() and watched.codes == ["empty"]


def test_a_change_waits_for_its_signoff(policy):
    document, record = policy.with_name("travel.md"), policy.with_name("travel.signoff.json")
    document.write_text("Trips need approval.")

    def sign():
        digests = Policy.load(policy).digest, "travel.md", document_digest(str(document))
        record.write_text(Signoff("owner_1", "2026-01-31T09:00:00Z", *digests).to_json())

    sign()
    watched = Watched(policy, require_signoff=True)
    assert set(watched.served._paths) >= {str(policy), str(record), str(document)}
    policy.write_text(STRICTER)
    assert watched.settled() and (watched.digest, watched.codes) == (watched.first, ["signoff"])
    document.write_text("Costly trips need approval.")
    assert watched.settled() and watched.service.version("travel").model.digest == watched.first
    sign()
    assert watched.settled() and (watched.digest, watched.codes) == (Policy.load(policy).digest, [])


@pytest.mark.parametrize("how", ["withdrawn", "rejected"])
def test_a_version_that_its_owner_objects_to_answers_no_more(policy, how):
    record, questions = policy.with_name("travel.signoff.json"), policy.with_name("travel.questions.yaml")
    signoff = Signoff("owner_1", "2026-01-31T09:00:00Z", Policy.load(policy).digest)
    record.write_text(signoff.to_json())
    watched = Watched(policy, require_signoff=True)
    assert str(questions) in watched.served._paths
    with connected(Policy.load(policy), require_signoff=True) as agent:
        assert agent.call("decide")["status"] == "ok"
        if how == "withdrawn":
            record.write_text(replace(signoff, withdrawn="the owner objected").to_json())
        else:
            questions.write_text("questions: [{id: closed_world, answer: reject}]")
        assert "is void" in agent.refusal("decide")
    for change in lambda: policy.write_text(BROKEN), record.unlink:
        change()
        assert watched.settled()
        with pytest.raises(PolicyError, match="is void"):
            watched.service.version("travel")
    questions.unlink(missing_ok=True)
    policy.write_text(TRAVEL)
    record.write_text(signoff.to_json())
    assert watched.settled() and watched.service.version("travel").model.digest == watched.first


def test_new_workers_answer_from_the_version_in_service_while_the_file_is_broken(policy):
    body = {
        "claim": "trip_approved",
        "facts": {"cost_eur": 700, "international": False, "manager_approved": False},
    }
    stricter = Policy.parse(STRICTER)
    with Server(policy) as server:
        assert server.post(CHECK, body).data["verdict"] == "valid"
        publish(policy, STRICTER)
        until(lambda: server.health()["digest"] == stricter.digest)
        policy.write_text(BROKEN)
        assert "manager_aproved" in until(lambda: server.health()["reload_errors"])[0]["message"]
        assert server.get("/health").data["status"] == "degraded"
        assert server.metric("policy_stale") == server.metric("reloads_total", outcome="failed") == 1
        assert server.metric("policy_info") == server.metric("policy_info", digest=stricter.digest) == 1
        for process in (family := server.family()):  # with the one that forks the workers
            is_gone(process) or process.kill()
        until(lambda: all(map(is_gone, family)))
        assert server.post(CHECK, body).data == stricter.check(**body).to_dict()
        publish(policy, TRAVEL)
        until(lambda: server.get("/health").data["status"] == "ok")
        assert server.post(CHECK, body).data["verdict"] == "valid"
