"""`solve`, `plan`, `configure` and `suggest`: known answers, flags, exit statuses and text."""

import json
from itertools import combinations
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError
from tests.commands import run_command

CASES = Path(__file__).parents[1] / "cases"
RULES = Path(__file__).parents[2] / "rules"
BIKE = [RULES / "bike.lp", "--facts", RULES / "bike.facts.json"]
ROTA = [RULES / "rota.lp", "--facts", RULES / "rota.facts.yaml"]
ROLLOUT = [RULES / "rollout.lp", "--facts", RULES / "rollout.facts.yaml"]
TRIP = [RULES / "travel.lp", "--facts", RULES / "travel.invalid.json", "--claim", "trip_approved"]
BIKE_CASES = [json.loads(line) for line in (CASES / "bike.cases.jsonl").read_text("utf-8").splitlines()]

# Leaving one pigeon out is easy. Proving that one must stay out takes clingo far longer than any test.
PIGEONS = """
{ in(P,1..15) } 1 :- P = 1..16.
:- in(P,H), in(Q,H), P < Q.
:~ P = 1..16, not in(P,_). [1,P]
#show in/2.
"""
WALK = """
%@ input horizon: int 0..5
%@ input distance: int 0..20
%@ output go: table(step: int, stride: int)
%@ rule strides "Each step is one or two long."
1 { go(T,1..2) } 1 :- horizon(H), T = 1..H.
%@ rule arrive "The walk ends at the goal."
:- distance(D), #sum { S,T : go(T,S) } != D.
:~ go(T,2). [T,T]
"""


def run(*args, stdin=""):
    process = run_command(*args, stdin=stdin)
    assert "Traceback" not in process.stderr and "internal failure" not in process.stderr
    return process


def answer(*args, status=0, stdin=""):
    process = run(*args, "--json", stdin=stdin)
    assert process.returncode == status, process.stderr or process.stdout
    return json.loads(process.stdout)


def names(items):
    return [item["name"] for item in items]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "policy.lp").write_text(text, "utf-8")
        return tmp_path / "policy.lp"

    return save


@pytest.mark.parametrize("case", [c for c in BIKE_CASES if "goal" in c], ids=lambda case: case["name"])
def test_bike_case(case):
    flags = [f"--vary={name}" for name in case.get("vary", ())]
    flags += ["--goal", case["goal"]] if case["goal"] else []
    status = {"optimal": 0, "infeasible": 1}[case["status"]]
    result = answer("solve", BIKE[0], "--facts", "-", *flags, status=status, stdin=json.dumps(case["facts"]))
    assert result["status"] == case["status"]
    assert [solution["cost"] for solution in result["solutions"]] == ([] if status else [case["cost"]])
    assert bool(result["conflict"]) == bool(status)
    for solution in result["solutions"]:
        again = Policy.load(BIKE[0]).solve(solution["facts"], case["goal"])
        assert [other.to_dict()["cost"] for other in again.solutions] == [case["cost"]]


def test_hanoi_takes_fifteen_legal_moves():
    result = answer("plan", CASES / "hanoi.lp")
    assert (result["status"], result["length"]) == ("optimal", 15)
    assert [step["step"] for step in result["steps"]] == list(range(1, 16))
    pegs = {"a": [4, 3, 2, 1], "b": [], "c": []}
    for step in result["steps"]:
        [(disc, target)] = step["actions"]
        [source] = [peg for peg, discs in pegs.items() if discs[-1:] == [disc]]
        assert all(other > disc for other in pegs[target])
        pegs[target].append(pegs[source].pop())
    assert pegs["c"] == [4, 3, 2, 1]


@pytest.mark.parametrize(("limit", "count"), [(0, 92), (1, 1), (5, 5), (100, 92)])
def test_eight_queens(limit, count):
    solutions = answer("solve", CASES / "queens.lp", "--limit", limit)["solutions"]
    boards = {frozenset(map(tuple, solution["outputs"]["queen"])) for solution in solutions}
    assert len(boards) == len(solutions) == count
    for board in boards:
        assert len(board) == 8
        assert all(
            r != s and c != d and abs(r - s) != abs(c - d) for (r, c), (s, d) in combinations(board, 2)
        )


@pytest.mark.parametrize("unit", [2**30, 2**31, 2**32, 2**40, 2**60])
@pytest.mark.parametrize("sign", [1, -1])
def test_costs_past_32_bits(unit, sign):
    policy = Policy.parse("""
        %@ input unit: int
        %@ output pick: table(n: int)
        2 { pick(1..4) } 2.
        :~ pick(N), unit(U). [U + N@1,N]
        :~ pick(N), unit(U). [-U@0,N]
    """)
    [best] = policy.solve({"unit": sign * unit}, limit=0).solutions
    assert best.cost == (2 * sign * unit + 3, -2 * sign * unit)
    assert best.outputs == {"pick": [{"n": 1}, {"n": 2}]}


def test_a_varied_number_is_optimised_over_a_wide_range():
    policy = Policy.parse("%@ input n: int 0..\n:- n(N), 3 * N < 1000000 * 1000000.\n:~ n(N). [N]")
    [best] = policy.solve(vary=["n"], limit=0).solutions
    assert (best.facts, best.cost) == ({"n": 333333333334}, (333333333334,))


def test_a_priority_that_nothing_pays_still_has_its_entry():
    policy = Policy.parse("%@ input late: bool\n:~ late. [5@3]\n:~ not late. [2@-1]")
    assert policy.solve({"late": False}).solutions[0].cost == (0, 2)


def test_unbounded(saved):
    path = saved("%@ input n: int 0..\n:~ n(N). [-N]")
    result = answer("solve", path, "--vary", "n", status=2)
    assert (result["status"], result["solutions"]) == ("unbounded", [])
    assert answer("solve", path, "--vary", "n", "--goal", "n < 8")["solutions"][0]["cost"] == [-7]


def test_cut_short_it_gives_the_best_so_far_and_shows_progress(saved):
    process = run("solve", saved(PIGEONS), "--timeout", 4, "--json")
    result = json.loads(process.stdout)
    assert (process.returncode, result["status"]) == (0, "feasible")
    [best] = result["solutions"]
    assert best["cost"] == [16 - len(best["outputs"]["in"])]
    assert "time limit" in result["reason"]
    assert "the best so far costs" in process.stderr


def test_progress_is_told_each_better_solution():
    told = []
    result = Policy.parse("{ p(1..9) }. :~ N = 1..9, not p(N). [N,N]").solve(progress=told.append)
    costs = [solution.cost for solution in told]
    assert costs == sorted(set(costs), reverse=True)
    assert costs[-1] == result.solutions[0].cost == (0,)


def test_an_unknown_is_chosen_only_if_it_is_varied():
    flags = ["solve", BIKE[0], "--set", "riding=city", "--set", "wanted=[]", "--set", "budget=900"]
    result = answer(*flags, status=3)
    assert (result["status"], result["solutions"], names(result["missing"])) == (
        "incomplete",
        [],
        ["rider_kg"],
    )
    assert answer(*flags, "--given", "rider_kg > 120")["solutions"][0]["outputs"]["brakes"] == "disc"
    assert answer(*flags, "--vary", "rider_kg")["solutions"][0]["facts"]["rider_kg"] <= 100


def test_the_rota_keeps_its_rules():
    [best] = answer("solve", *ROTA)["solutions"]
    duties = [(row["day"], row["shift"], row["nurse"]) for row in best["outputs"]["duty"]]
    assert best["cost"] == [2, 1]
    assert len({duty[:2] for duty in duties}) == len({duty[::2] for duty in duties}) == len(duties) == 21
    assert all(day > 2 for day, _, nurse in duties if nurse == "nurse_1")
    assert {nurse for _, shift, nurse in duties if shift == "early"} <= {"nurse_1", "nurse_2", "nurse_5"}


def test_a_plan_is_the_shortest_and_then_the_cheapest():
    result = Policy.parse(WALK).plan({"distance": 5})
    assert (result.status, result.length, result.solution.cost) == ("optimal", 3, (3,))
    assert list(result.steps) == [{"step": n, "actions": [{"stride": s}]} for n, s in enumerate([2, 2, 1], 1)]


@pytest.mark.parametrize(
    ("facts", "goal", "status", "length"),
    [
        ({"distance": 0}, None, "optimal", 0),
        ({"distance": 4}, "go(1, 1)", "optimal", 3),
        ({"distance": 4, "horizon": 5}, None, "optimal", 2),
        ({"distance": 5, "horizon": 2}, None, "infeasible", None),
        ({"distance": 11}, None, "infeasible", None),
        ({}, None, "incomplete", None),
    ],
)
def test_the_horizon_grows_up_to_its_fact_or_its_type(facts, goal, status, length):
    result = Policy.parse(WALK).plan(facts, goal)
    assert (result.status, result.length) == (status, length)
    assert (result.conflict is not None) == (status == "infeasible")


def test_a_plan_that_never_ends_is_undecided(saved):
    path = saved("{ act(1..n) }. :- not act(0). #show act/1.")
    result = answer("plan", path, "--horizon", "n", "--timeout", 1, status=5)
    assert (result["status"], result["steps"]) == ("undecided", [])


def test_actions_are_named_if_there_are_several_lists(saved):
    path = saved("a(1..horizon). b(x,1..horizon). :- not a(2).")
    assert run("plan", path).returncode == 2
    steps = answer("plan", path, "--actions", "b")["steps"]
    assert steps == [{"step": 1, "actions": [["x"]]}, {"step": 2, "actions": [["x"]]}]


def test_configure_says_what_is_forced_possible_and_ruled_out():
    result = answer("configure", *BIKE, "--goal", "extras(motor)")
    assert result["outputs"]["frame"] == {"settled": True, "value": "alloy"}
    assert result["outputs"]["gears"]["possible"] == ["hub", "derailleur"]
    reasons = {entry["choice"]: (entry["facts"], names(entry["rules"])) for entry in result["ruled_out"]}
    assert reasons["brakes = rim"] == ({}, ["motor"])
    assert reasons["not extras(rack)"] == ({"riding": "touring"}, ["touring"])


def test_each_suggestion_is_valid_and_no_smaller_change_is():
    policy = Policy.load(RULES / "mortgage.lp")
    facts = json.loads((RULES / "mortgage.invalid.json").read_text("utf-8"))
    [suggestion] = policy.suggest("approved", facts, ["loan"]).suggestions
    assert [(c.name, c.old, c.new) for c in suggestion.changes] == [("loan", "170000.00", "160000.00")]
    assert policy.verdict("approved", suggestion.facts) == "valid"
    assert policy.verdict("approved", facts | {"loan": "160000.01"}) == "invalid"


def test_a_suggestion_leaves_alone_an_unknown_that_it_does_not_need():
    policy = Policy.parse("%@ input a: bool\n%@ input b: bool\n%@ output ok: bool\nok :- a.\nok :- b.")
    suggestions = policy.suggest("ok", {}, ["a", "b"]).suggestions
    assert sorted(list(suggestion.facts.items()) for suggestion in suggestions) == [
        [("a", True)],
        [("b", True)],
    ]


@pytest.mark.parametrize(
    ("args", "status", "lines"),
    [
        (["solve", *BIKE], 0, ["optimal", "at a cost of 669.63", "price = 669.63"]),
        (["solve", *BIKE, "--vary", "riding"], 0, ["optimal", "riding = city (chosen)"]),
        (["solve", *BIKE, "--goal", "frame = carbon"], 1, ["infeasible", "Touring calls for a rack"]),
        (["solve", BIKE[0]], 3, ["incomplete", "budget: What is the most you will spend?"]),
        (["plan", *ROLLOUT], 0, ["optimal", "has length 7", "1: service database", "7: service website"]),
        (["configure", *BIKE], 0, ["ok", "frame: steel or alloy", "frame = carbon, as riding = touring"]),
        (["configure", *BIKE, "--set", "budget=1"], 1, ["infeasible", "It stays within the budget."]),
        (["suggest", *TRIP, "--vary", "cost_eur"], 0, ["optimal", "lower cost_eur from 2500.00 to 1000.00"]),
        (["suggest", *TRIP, "--vary", "cost_eur", "--set", "cost_eur=9"], 0, ["optimal", "valid already"]),
        (["suggest", *TRIP, "--vary", "tenure_months"], 1, ["infeasible", "No change to those facts"]),
    ],
)
def test_text_and_exit_status(args, status, lines):
    process = run(*args)
    assert process.returncode == status
    assert process.stdout.startswith(lines[0])
    assert [line for line in lines if line not in process.stdout] == []
    assert answer(*args, status=status)["status"] == lines[0]


@pytest.mark.parametrize(
    "args",
    [["solve", *BIKE], ["plan", *ROLLOUT], ["configure", *BIKE], ["suggest", *TRIP, "--vary=cost_eur"]],
)
def test_out_of_time_is_undecided(args):
    result = answer(*args, "--timeout", "1e-9", status=5)
    assert result["status"] == "undecided" and "time limit" in result["reason"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["solve", *BIKE, "--vary", "budgte"], ["budgte", "`budget`"]),
        (["solve", *BIKE, "--vary", "frame"], ["frame", "an output"]),
        (["solve", ROTA[0], "--vary", "staff"], ["staff", "rows"]),
        (["solve", *BIKE, "--goal", "frame = wood"], ["wood"]),
        (["solve", *BIKE, "--goal", "frame = steel", "--goal", "gears = hub"], ["--goal", "only once"]),
        (["solve", *BIKE, "--limit", "-1"], ["--limit"]),
        (["plan", *BIKE], ["actions"]),
        (["plan", *ROLLOUT, "--horizon", "horizn"], ["horizn", "`horizon`"]),
        (["plan", *ROLLOUT, "--actions", "staggered"], ["`deploy`"]),
        (["configure", *BIKE, "--goal", "colour = red"], ["colour"]),
        (["suggest", *TRIP], ["--vary"]),
    ],
)
def test_refusal_names_its_cause(args, words):
    process = run(*args)
    assert (process.returncode, process.stdout) == (2, "")
    assert [word for word in words if word not in process.stderr] == []


@pytest.mark.parametrize("arguments", [{"limit": -1}, {"limit": True}, {"vary": [3]}, {"goal": 3}])
def test_a_bad_argument_is_a_policy_error(arguments):
    with pytest.raises(PolicyError) as caught:
        Policy.parse(WALK).solve({"horizon": 1, "distance": 1}, **arguments)
    assert "internal failure" not in str(caught.value)


def test_only_faulty_answer_sets_are_an_error_that_names_the_rule():
    policy = Policy.parse("%@ input n: int 0..9\n%@ rule share\nshare(10 / N) :- n(N).\n:~ share(S). [S]")
    with pytest.raises(PolicyError, match="share"):
        policy.solve({"n": 0})
    assert policy.solve(vary=["n"], goal="n < 3").solutions[0].cost == (5,)


def test_the_library_and_the_command_agree_and_no_result_is_true():
    result = Policy.load(BIKE[0]).solve(json.loads(BIKE[2].read_text("utf-8")), "gears = hub")
    assert result.to_dict() == answer("solve", *BIKE, "--goal", "gears = hub")
    assert result.status == "optimal" and not result


def test_configure_asks_for_an_unknown_that_may_rule_out_the_goal():
    policy = Policy.parse("%@ input u: bool\n%@ output c: enum(r, g)\n1 { c(r); c(g) } 1.\n:- c(r), not u.")
    result = policy.configure({}, "c = r")
    assert (result.status, [item.name for item in result.missing]) == ("ok", ["u"])
    assert "c = g, by the goal itself" in str(result)


PRICED = "%@ input n: int 0..9\n%@ output ok: bool\n{ ok }.\n%@ rule share\n:~ ok, n(N). [100/N]"


def test_a_cost_that_is_undefined_is_an_error_and_removes_no_world():
    policy = Policy.parse(PRICED)
    with pytest.raises(PolicyError, match="rule `share` divides by zero"):
        policy.solve({"n": 0}, "ok")
    assert policy.solve({"n": 0}, "not ok").status == "optimal"
    assert policy.solve({"n": 9}, "ok").solutions[0].cost == (11,)
    assert policy.verdict("ok or not ok", {"n": 0}) == "valid"


def test_a_goal_that_only_a_fault_rules_out_says_so():
    policy = Policy.parse("%@ output big: bool\n%@ output n: int 0..5\n{ big }.\n%@ rule size\nn(9) :- big.")
    for result in policy.solve({}, "big"), policy.configure({}, "big"):
        assert result.status == "infeasible"
        assert "rule `size` gives `n` a value that is not" in result.reason
