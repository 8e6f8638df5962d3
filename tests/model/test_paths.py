"""`from`: facts in the caller's own object, wherever facts arrive."""

import json
from dataclasses import dataclass

import jsonschema
import pandas
import polars as pl
import pytest
import yaml
from click.testing import CliRunner

from asp_policy import DecisionLog, Guard, Policy, PolicyError, batch
from asp_policy._cli.commands import main
from asp_policy._model.values import facts_schema
from asp_policy._policy import engine_of

TEXT = """
%@ input tier: enum(gold, basic) from "customer.tier" "Which tier?"
%@ input items: table(price: money(EUR) 0.. from "unit.price", qty: int 1..) "What is ordered?"
%@   from "order.items"
%@ input blocked: bool
%@ output free: bool
free :- tier(gold), not blocked.
free :- #sum { P * Q, R : items(R, P, Q) } >= 50, not blocked.
"""
POLICY = Policy.parse(TEXT)


def order(tier="basic", qty=4):
    item = {"sku": "secret", "unit": {"price": 12.5, "tax": "secret"}, "qty": qty}
    return {
        "customer": {"name": "secret", "tier": tier},
        "order": {"items": [item]},
        "blocked": False,
        "note": "secret",
    }


ORDERS = [order(), order(qty=3), order("gold", 1), order(qty=None), order("tin")]
VERDICTS = ["valid", "invalid", "valid", "open", "error"]


def test_facts_are_read_by_their_paths_and_results_by_names():
    for facts, verdict in zip(ORDERS[:4], VERDICTS, strict=False):
        assert [POLICY.verdict("free", facts) for _ in range(4)] == [verdict] * 4
        result = POLICY.check("free", facts).to_dict()
        if verdict == "open":
            assert POLICY.verdict("free", result["holds_when"]["facts"]) == "valid"
        else:
            assert POLICY.verdict("free", result["facts"]) == verdict
    assert POLICY._entry_for["free"][None](order()) == "valid"
    cited = POLICY.check("free", order()).to_dict()["facts"]
    assert cited == {"items": [{"price": "12.50", "qty": 4}], "blocked": False}


@pytest.mark.parametrize("customer", [None, {}, {"tier": None}, "gold", ["gold"], 7])
def test_a_path_that_leads_nowhere_is_unknown_and_the_name_is_not_read(customer):
    facts = {"customer": customer, "tier": "gold", "order": {"items": []}, "blocked": False}
    assert [POLICY.verdict("free", facts) for _ in range(4)] == ["open"] * 4


def test_a_column_is_found_only_at_its_path():
    facts = order() | {"order": {"items": [{"price": 100, "qty": 1}]}}
    assert [item.name for item in POLICY.check("free", facts).missing] == ["items[1].price"]


def test_other_facts_are_read_by_name_and_strictly():
    assert POLICY.verdict("free", {"tier": "gold", "blocked": False}) == "valid"
    with pytest.raises(PolicyError, match="not an input"):
        POLICY.check("free", {"tier": "gold", "note": "x"})


def test_objects_on_the_way():
    @dataclass
    class Customer:
        tier: str

    assert POLICY.verdict("free", {"customer": Customer("gold"), "blocked": False}) == "valid"


def test_a_path_may_start_with_an_inputs_name():
    policy = Policy.parse("""
        %@ input user: string from "user.id"
        %@ input rows: table(n: int) from "rows"
        %@ input age: int from "user.age"
        %@ output ok: bool
        ok :- user("ann"), rows(_, 1), age(3).
    """)
    result = policy.check("ok", {"user": {"id": "ann", "age": 3}, "rows": [{"n": 1, "m": 2}]}).to_dict()
    assert result["facts"] == {"user": "ann", "rows": [{"n": 1}], "age": 3}
    assert policy.verdict("ok", result["facts"]) == "valid"
    assert policy.verdict("ok", {"rows": [{"n": 2, "m": 2}]}) == "invalid"


def test_paths_on_columns_alone():
    policy = Policy.parse('%@ input t: table(from: int from "a.b")\n%@ output ok: bool\nok :- t(_, 1).')
    assert policy.verdict("ok", {"t": [{"a": {"b": 1}, "c": 2}], "d": 3}) == "valid"
    assert policy.verdict("ok", {"t": [{"from": 1}]}) == "valid"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('%@ input a: int from ""', "not a path"),
        ('%@ input a: int from "x..y"', "not a path"),
        ('%@ input a: int from "x[0].y"', "not a path"),
        ('%@ input a: int from "x" "Q?" from "y"', "already has"),
        ('%@ output a: int from "x"', "only an input"),
        ('%@ output a: table(b: int from "x")', "only an input"),
        ('%@ rule a "A." from "x"\np.', "only an input"),
        ('%@ input a: int from "b"\n%@ input b: int from "a"', "results use"),
        ('%@ input t: table(a: int from "b", b: int)', "results use"),
    ],
)
def test_refused_paths(text, words):
    with pytest.raises(PolicyError, match=words):
        Policy.parse(text)


@pytest.mark.parametrize(("name", "dump"), [("facts.json", json.dumps), ("facts.yaml", yaml.safe_dump)])
def test_files_and_settings(tmp_path, name, dump):
    (tmp_path / "p.lp").write_text(TEXT)
    (tmp_path / name).write_text(dump(order(qty=3)))

    def status(command, *flags):
        return (
            CliRunner().invoke(main, [command, str(tmp_path / "p.lp"), "--claim", "free", *flags]).exit_code
        )

    assert status("check", "--facts", str(tmp_path / name)) == 1
    assert status("check", "--facts", str(tmp_path / name), "--set", "tier=gold") == 0
    assert status("interview", "--answers", str(tmp_path / name)) == 1


def test_case_files(tmp_path):
    cases = [
        {"name": "nested", "facts": order(), "claim": "free", "verdict": "valid"},
        {"name": "by name", "facts": {"blocked": False}, "claim": "free", "verdict": "valid"},
    ]
    document = {"format": 1, "facts": {"customer": {"tier": "gold", "id": 7}}, "cases": cases}
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump(document))
    assert [case.outcome for case in POLICY.test(tmp_path / "cases.yaml").cases] == ["passed"] * 2


def test_the_schema_takes_both_forms():
    is_valid = jsonschema.Draft202012Validator(facts_schema(engine_of(POLICY).model)).is_valid
    assert is_valid(order()) and is_valid({"items": [{"price": "1.00"}]})
    assert not is_valid(order("tin"))


def test_the_log_keeps_no_ignored_key(tmp_path):
    log = DecisionLog(tmp_path / "log.db")
    log.check(POLICY, "free", order())
    with pytest.raises(PolicyError):
        log.check(POLICY, "free", order("tin"))
    stored = json.dumps([decision.to_dict() for decision in log.search()])
    assert "tin" in stored and "secret" not in stored
    assert not log.replay(POLICY).changed


def test_an_argument_cannot_fill_a_gap_in_a_trusted_object():
    def ship(tier):
        return "shipped"

    def guarded(customer):
        facts = {"customer": customer, "blocked": False}
        return Guard(POLICY).tool("free", arguments=["tier"], facts=facts)(ship)

    assert guarded({"tier": "gold"})("gold") == "shipped"
    assert guarded({})("gold") != "shipped"


def test_diff_does_not_call_another_path_equivalent():
    assert POLICY.diff(Policy.parse(TEXT.replace("customer.tier", "customer.level"))).equivalent is None


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "polars", "pandas", "dotted", "csv"])
def test_batch(tmp_path, kind):
    rows, path = ORDERS * 20, tmp_path / f"cases.{kind}"
    dotted = [
        {
            "customer.tier": r["customer"]["tier"],
            "order.items": json.dumps(r["order"]["items"]),
            "blocked": False,
            "tier": "gold",
        }
        for r in rows
    ]
    cases = {
        "polars": pl.DataFrame(rows),
        "pandas": pandas.DataFrame(rows),
        "dotted": pl.DataFrame(dotted),
    }.get(kind, path)
    if kind == "jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif kind == "parquet":
        pl.DataFrame(rows).write_parquet(path)
    elif kind == "csv":
        pl.DataFrame(dotted).write_csv(path)
    batch(POLICY, cases, "free", output=tmp_path / "out.jsonl")
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["verdict"] for row in written] == VERDICTS * 20
    assert written[0].keys() >= (dotted if kind in ("dotted", "csv") else rows)[0].keys()


def test_a_null_struct_hides_its_fields():
    frame = pl.DataFrame({"customer": [{"tier": "gold"}] * 2, "blocked": False, "keep": [True, False]})
    frame = frame.with_columns(pl.when("keep").then("customer").alias("customer"))
    assert batch(POLICY, frame, "free")["verdict"].to_list() == ["valid", "open"]
