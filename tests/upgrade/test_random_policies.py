"""Random old policies mean after an upgrade what stock clingo makes of their text in hundredths."""

from random import Random

import clingo
import pytest

from asp_policy import Policy, upgrade
from asp_policy._base.limits import Budget
from asp_policy._upgrade import planning
from asp_policy._upgrade.mending import mended
from asp_policy._upgrade.rescaling import OldPolicy as Rescalable
from tests.seeds import seeds
from tests.upgrade.old_policies import OldPolicy, shifted

OUTPUTS = ("total", "whole", "lines", "ok")
LARGEST = 40_000  # stock clingo wraps at 32 bits, and a rule may multiply two numbers


def stock(old, case):
    """The outputs, on which all answer sets agree, and the least cost. None if a number is too large."""
    control = clingo.Control(["0", "--opt-mode=enum"], logger=lambda *_: None)
    control.add(old.program(case))
    control.ground()
    worlds, costs = [], []
    with control.solve(yield_=True) as models:
        for model in models:
            atoms = model.symbols(atoms=True)
            worlds.append({name: [a.arguments for a in atoms if a.name == name] for name in OUTPUTS})
            costs.append(model.cost)
            numbers = [x.number for a in atoms for x in a.arguments if x.type == clingo.SymbolType.Number]
            if max(map(abs, numbers)) > LARGEST:
                return None
    world = worlds[0]
    outputs = {
        "total": shifted(world["total"][0][0].number, old.places["total"]),
        "whole": world["whole"][0][0].number,
        "lines": [{"row": row.number, "due": shifted(due.number, 2)} for row, due in sorted(world["lines"])],
        "ok": bool(world["ok"]),
    }
    return outputs, min(costs)


@pytest.mark.parametrize("form", ["natural", "boundary"])
@pytest.mark.parametrize("seed", seeds(10))
def test_the_results_are_the_same(tmp_path, monkeypatch, seed, form):
    old, path = OldPolicy(Random(seed)), tmp_path / "policy.lp"
    path.write_text(old.text)
    if form == "natural":  # without its own checks, which would hide a mistake by falling back
        monkeypatch.setattr(planning, "agrees_on_samples", lambda *_: True)
        monkeypatch.setattr(planning, "is_equivalent", lambda *_: None)
        assert upgrade(path).notes == ()
    else:
        texts = Rescalable({str(path): old.text}, Budget()).rescaled([str(path)])
        path.write_text(mended(texts, Budget())[0][str(path)])
    assert path.read_text().count("\n") == old.text.count("\n")
    assert path.read_text().count("% why") == old.text.count("% why")
    policy, compared = Policy.load(path), 0
    for case in (old.case() for _ in range(40)):
        if compared < 6 and (expected := stock(old, case)):
            outputs = policy.decide(old.facts(case)).to_dict()["outputs"]
            assert {name: output["value"] for name, output in outputs.items()} == expected[0], case
            if old.has_costs:
                assert policy.solve(old.facts(case)).to_dict()["solutions"][0]["cost"] == expected[1], case
            compared += 1
    assert compared
