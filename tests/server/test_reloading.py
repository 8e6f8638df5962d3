"""One round of the watcher at a time, in this process; then a whole server."""

import asyncio
import sys
from dataclasses import replace
from time import monotonic

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._server.loading import attempt_load
from asp_policy._server.service import Service
from asp_policy._server.settings import Settings
from asp_policy._server.stamps import stamps_of
from asp_policy._signoff import Signoff, document_digest
from tests.mcp_server.support import connected
from tests.server.harness import BROKEN, CHECK, STRICTER, TRAVEL, Server, is_gone, until

CUT = TRAVEL.partition("%@ rule booking")[0]


class Watched:
    def __init__(self, path, **options):
        self.settings = Settings(workers=1, max_slow=1, max_requests=1, max_body=1, **options)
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

    async def run(self, method, name, parcel, path):
        loaded = attempt_load(path, self.settings)
        self.meanwhile()
        return loaded

    def settled(self, still=100):
        """Whether the watcher is done, once the files have been unchanged for `still` seconds."""
        return (
            asyncio.run(self.served._reload(self, stamps_of(self.served._paths), monotonic() - still)) is None
        )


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


def test_a_file_that_has_lost_its_end_waits_longer(policy):
    watched = Watched(policy)
    policy.write_text(CUT)
    assert not watched.settled(still=-100) and watched.digest == watched.first
    assert watched.settled() and watched.digest == Policy.parse(CUT).digest


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file is open for writing")
def test_a_file_is_not_read_while_its_writer_has_it_open(policy):
    watched = Watched(policy)
    with policy.open("w") as file:
        print(STRICTER.partition("%@ rule booking")[0], file=file, flush=True)
        assert not watched.settled() and watched.digest == watched.first
    assert watched.settled() and watched.digest != watched.first


def test_a_file_that_changes_during_the_load_is_not_taken(policy):
    watched = Watched(policy)
    policy.write_text(STRICTER)
    watched.meanwhile = lambda: policy.write_text(STRICTER + "% more\n")
    assert not watched.settled() and watched.digest == watched.first


def test_included_files_are_watched_even_while_they_are_missing(policy):
    watched, part = Watched(policy), policy.with_name("part.lp")
    policy.write_text(TRAVEL + '#include "part.lp".\n')
    assert not watched.settled()  # the new file has not been seen to be still
    assert watched.settled() and watched.codes == ["include"]
    assert str(part) in watched.served._paths
    part.write_text("refused :- tenure_months(0).\n")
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
        policy.write_text(STRICTER)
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
        policy.write_text(TRAVEL)
        until(lambda: server.get("/health").data["status"] == "ok")
        assert server.post(CHECK, body).data["verdict"] == "valid"
