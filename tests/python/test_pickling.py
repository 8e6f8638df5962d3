"""Policies, results and errors on their way to another process."""

import copy
import multiprocessing
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError, sign_off

RULES = Path(__file__).parents[2] / "rules"
MAIN = """#include "limits.lp".
#include "limits.lp".
%@ input user: string
%@ input cost: int
%@ data staff: table(user: string)
%@ output ok: bool
ok :- user(U), staff(U), cheap.
"""
LIMITS = '#const most = 5.\n%@ rule cheap "It is cheap."\ncheap :- cost(C), C <= most.\n'


def again(value):
    return pickle.loads(pickle.dumps(value))


def test_a_new_process_needs_none_of_the_files(tmp_path):
    folder = tmp_path / "gone"
    (folder / "lib").mkdir(parents=True)
    (folder / "main.lp").write_text(MAIN, "utf-8")
    (folder / "lib/limits.lp").write_text(LIMITS, "utf-8")
    options = {"include_path": [folder / "lib"], "const": {"most": 50}, "memory_mb": 77, "compiled": False}
    policy = Policy.load(folder / "main.lp", data={"staff": [("user_1",)]}, **options)
    policy.data.add("staff", [("user_2",)])
    shutil.rmtree(folder)
    facts = {"user": "user_2", "cost": 40}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(policy.check, "ok", facts).result()
        assert result and result == policy.check("ok", facts) and result.rules[0].file == "lib/limits.lp"
        policy.data.remove("staff", [("user_2",)])
        assert pool.submit(policy.decide, facts).result().values["ok"] is False
        with pytest.raises(PolicyError, match="did you mean `cost`"):
            pool.submit(policy.decide, {"cots": 1}).result()
    assert (again(policy)._engine.memory_mb, again(policy)._engine.compiled) == (77, False)


def test_copies_do_not_share_their_data():
    policy = Policy.parse("%@ data n: table(n: int)\n%@ output ok: bool\nok :- n(1).")
    first, second = again(policy), copy.deepcopy(policy)
    first.data.add("n", [(1,)])
    assert first.verdict("ok") and again(again(first)).verdict("ok")
    for unfilled in policy, second, again(policy):
        with pytest.raises(PolicyError, match="never filled"):
            unfilled.verdict("ok")


@pytest.mark.parametrize("name", ["mortgage.lp", "prior_auth.srg"])
def test_a_pickle_is_smaller_than_the_text_whatever_was_asked(name):
    text = (RULES / name).read_text("utf-8")
    for policy in Policy.load(RULES / name), Policy.parse(text, language=name.partition(".")[2]):
        before, result = pickle.dumps(policy), policy.decide()
        assert len(before) < len(text) and pickle.dumps(policy) == before
        assert again(policy).decide() == result and again(policy).warnings == policy.warnings


class Own(Policy):
    pass


def test_a_subclass_keeps_its_class_and_attributes():
    policy = Own.parse("a.")
    policy.team = "team_1"
    assert (type(again(policy)), again(policy).team) == (Own, "team_1")
    assert not hasattr(again(Own.parse("a.")), "team")


def test_a_sign_off_is_still_required(tmp_path):
    path, record = tmp_path / "p.lp", tmp_path / "p.signoff.json"
    path.write_text('%@ input a: bool\n%@ output ok: bool\n%@ rule r "It is so."\nok :- a.\n', "utf-8")
    sign_off(path, by="owner_1")
    sent, plain = (pickle.dumps(again(Policy.load(path, require_signoff=flag))) for flag in (True, False))
    assert pickle.loads(sent).verdict("ok", {"a": True})
    record.write_text(record.read_text("utf-8").replace('"withdrawn": null', '"withdrawn": "wrong"'), "utf-8")
    for cause in "it was withdrawn", "is not signed off":
        refused = pickle.loads(sent)
        for use in lambda p: p.verdict("ok", {"a": True}), lambda p: p.decide(), pickle.dumps:
            with pytest.raises(PolicyError, match=cause):
                use(refused)
        record.unlink(missing_ok=True)
    assert pickle.loads(plain).verdict("ok", {"a": True})
    path.unlink()
    assert pickle.loads(sent).verdict("ok", {"a": True})


def test_every_result_of_a_policy_pickles():
    travel, facts = Policy.load(RULES / "travel.lp"), {"cost_eur": 2000, "international": False}
    for result in [
        travel.check("trip_approved", facts),
        travel.why("trip_approved", facts),
        travel.solve(facts, "trip_approved", ["manager_approved"]),
        travel.configure(facts),
        travel.suggest("trip_approved", facts | {"manager_approved": False}, ["cost_eur"]),
        travel.lint(),
        travel.diff(travel),
        travel.test(),
        travel.profile(),
    ]:
        assert (again(result).to_dict(), str(again(result))) == (result.to_dict(), str(result))
