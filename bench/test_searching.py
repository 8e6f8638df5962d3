"""`solve` as a whole process against stock clingo's, the cost of each further solution, and `configure`."""

import json
import subprocess
import sys
from functools import partial

import clingo
import pytest

from asp_policy import Policy
from bench.processes import ASPPOLICY, ROOT, keeping_bytecode
from bench.puzzles import PUZZLES
from bench.report import Ratio
from bench.stock import grounded

FORMS = ["plain file", "input tables"]
SUBSETS = {
    "our grounder": "{ a(1..13) }.",
    "clingo's grounder": "{ a(1..13) }. n(1..3000). #show a/1.",
}
RATIOS = [
    *(
        Ratio(f"`solve` process / stock clingo: {name}, {form}", (name, form), (name, "stock"), 2)
        for name in PUZZLES
        for form in FORMS
    ),
    *(
        Ratio(f"8,192 solutions / stock clingo from Python, {name}", (name, "ours"), (name, "stock"))
        for name in SUBSETS
    ),
    Ratio("`configure` on the bike, one more choice / first click", ("bike", "click"), ("bike", "first")),
]


def atoms_of(outputs):
    [(name, rows)] = outputs.items()
    return [f"{name}({','.join(map(str, row.values() if type(row) is dict else row))})" for row in rows]


def is_answer_set(program, atoms):
    control = grounded(program)
    return control.solve([(clingo.parse_term(atom), True) for atom in atoms]).satisfiable


@pytest.mark.parametrize("name", PUZZLES)
def test_whole_process(name, race, tmp_path, tmp_path_factory):
    puzzle = PUZZLES[name]()
    environment = keeping_bytecode(tmp_path_factory.getbasetemp()) | {"ASPPOLICY_CACHE": "off"}
    for file, text in zip(
        ("plain.lp", "policy.lp", "facts.json"), (*puzzle[:2], json.dumps(puzzle.facts)), strict=True
    ):
        (tmp_path / file).write_text(text, "utf-8")
    commands = {
        "stock": [sys.executable, "-m", "clingo", "plain.lp", "-V0"],
        "plain file": [ASPPOLICY, "solve", "plain.lp", "--json"],
        "input tables": [ASPPOLICY, "solve", "policy.lp", "--facts", "facts.json", "--json"],
    }

    def run(command, _):
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=False).stdout

    printed = race(name, {form: partial(run, command) for form, command in commands.items()}, [[None]] * 3)
    for form in FORMS:
        assert len(set(printed[form])) == 1
        atoms = atoms_of(json.loads(printed[form][0])["solutions"][0]["outputs"])
        assert len(atoms) == len(printed["stock"][0].splitlines()[0].split())
        assert is_answer_set(puzzle.plain, atoms)


@pytest.mark.parametrize("name", SUBSETS)
def test_enumeration(name, race):
    def ours(text):
        return len(Policy.parse(text).solve(limit=0).solutions)

    def stock(text):
        control = grounded(text, "--models=0")
        with control.solve(yield_=True) as models:
            return len([[atom.arguments[0].number for atom in model.symbols(shown=True)] for model in models])

    counts = race(name, {"ours": ours, "stock": stock}, [[SUBSETS[name]]] * 3)
    assert counts["ours"] == counts["stock"] == [2**13] * 3


def test_configure(race):
    path, facts = (
        ROOT / "rules" / "bike.lp",
        {"budget": 2000, "riding": "touring", "rider_kg": 80, "wanted": []},
    )
    warm = Policy.load(path)
    choices = ["tyres = gravel", "gears = hub", "extras(lights)", "brakes = disc"]
    rounds = [
        [" and ".join([f"frame = {frame}", *order[:count]]) for count in range(1, 5)]
        for frame in ("steel", "alloy")
        for order in (choices, choices[::-1])
    ]
    contenders = {
        "click": lambda goal: warm.configure(facts, goal).to_dict(),
        "first": lambda goal: Policy.load(path).configure(facts, goal).to_dict(),
    }
    results = race("bike", contenders, rounds)
    assert results["click"] == results["first"]
