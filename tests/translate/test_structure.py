"""Terms, references, tables and figures; and revisions that follow them."""

import json
import re
import shutil

import pytest

from asp_policy import Policy, PolicyError, amend, sign_off
from asp_policy._documents.reader import read_document
from asp_policy._translate.figures import discrepancies
from asp_policy._translate.outline import Outline
from bench.translation.scaling import cost
from tests.translate.scripts import fenced

CLUB = """\
# Club

## 1. Definitions

"Adult" means a person of at least 18.

## 2. Bar

Only adults may enter the bar.

## 3. Pool

Only members may enter the pool.
"""
ADULT = {"name": "adult", "sentences": ["s3"], "code": "adult :- age(A), A >= 18."}
SCRIPT = {
    "entries": [
        {"name": "member", "role": "input", "type": "bool", "text": "Is the visitor a member?"},
        {"name": "age", "role": "input", "type": "int 0..", "text": "How old is the visitor?"},
        {"name": "bar", "role": "output", "type": "bool", "text": "The bar is open to them."},
        {"name": "pool", "role": "output", "type": "bool", "text": "The pool is open to them."},
    ],
    "rules": [
        ADULT,
        {"name": "bar", "sentences": ["s3", "s5"], "code": "barred :- not adult."},
        {"name": "pool", "sentences": ["s7"], "code": "pool :- member."},
        {"name": "rest", "kind": "assume", "assumption": "Others may enter.", "code": "bar :- not barred."},
    ],
    "cases": [
        {"name": "at 18", "sentences": ["s5"], "facts": {"age": 18}, "expect": {"bar": True}},
        {"name": "a member", "sentences": ["s7"], "facts": {"member": True}, "expect": {"pool": True}},
    ],
}
FEES = "# Fees\n\n| Zone | Small | Large |\n|---|---|---|\n" + "".join(
    f"| Zone {zone} | ${small} | {large} |\n"
    for zone, small, large in [
        ("A", 5, "$9"),
        ("B", 6, "$9.50"),
        ("C", 7, "$11"),
        ("D", "1,234", "Not taken"),
    ]
)


def outline(tmp_path, text, *sections):
    (tmp_path / "a.md").write_text(text, "utf-8")
    return Outline(read_document(tmp_path / "a.md").sentences, sections)


@pytest.mark.parametrize(
    ("sentence", "cited"),
    [
        ("Adults pay.", {"s3"}),
        ("As in section 3, unless wet.", {"s6", "s7"}),
        ("Sections 2 to 3 apply.", {"s4", "s5", "s6", "s7"}),
        ("See Pool for more.", {"s6", "s7"}),
        ("The pool has 3 lanes.", set()),
    ],
)
def test_terms_and_references_are_resolved(sentence, cited, tmp_path):
    assert outline(tmp_path, f"{CLUB}\n## 4. More\n\n{sentence}\n").links.get("s9", set()) == cited


def test_a_chosen_section_comes_with_what_it_cites_under_its_headings(tmp_path):
    chosen = outline(tmp_path, CLUB, "2")
    assert chosen.listing("t", chosen.all).splitlines()[1:-1] == [
        "s1: # Club",
        "(under: Club > 1. Definitions)",
        's3: "Adult" means a person of at least 18.',
        "s4: ## 2. Bar",
        "s5: Only adults may enter the bar.",
    ]
    with pytest.raises(PolicyError, match=r"`3\. Pool`"):
        outline(tmp_path, CLUB, "Pol")


def test_sections_add_up_and_what_is_left_out_is_asked(run):
    first = run(
        SCRIPT | {"rules": SCRIPT["rules"][2:3], "entries": SCRIPT["entries"][::3]}, CLUB, sections="pool"
    )
    assert "outside the chosen sections" in first.questions[-1]["text"]
    assert not any("bar" in fenced(call, "sentences") for call in run.calls)
    run(SCRIPT | {"rules": [rule for rule in SCRIPT["rules"] if rule["name"] != "pool"]}, sections="Bar")
    assert Policy.load(run.out / "door.lp").verdict("pool and bar", {"member": True, "age": 18}) == "valid"


def test_a_table_becomes_data_that_no_drafter_copies(run):
    script = {
        "entries": [
            {"name": "zone", "role": "input", "type": "enum(a, d)", "text": "Which zone?"},
            {"name": "fee", "role": "output", "type": "money(USD)", "text": "The fee."},
        ],
        "rules": [
            {
                "name": "fee",
                "sentences": ["s2"],
                "code": "row(1) :- zone(a). row(4) :- zone(d). fee(F) :- row(R), fees_table(R, small, F).",
            }
        ],
        "cases": [{"name": "d", "sentences": ["s2"], "facts": {"zone": "d"}, "expect": {"fee": 1234}}],
    }
    result = run(script, FEES, page=True)
    assert (result.status, result.uncovered) == ("ok", ())
    assert [call.task for call in run.calls if "1,234" in call.text] == ["CasesReply"]
    assert all("Zone D | " in call.text and "Not taken" in call.text for call in run.calls)

    sign_off(run.out / "door.lp", by="owner_1")
    script["cases"][0]["expect"] = {"fee": 8}
    (question,) = run(script, FEES.replace("1,234", "8")).questions
    assert "With zone = d, `fee` goes from 1234.00 to 8.00" in question["text"]


def test_a_fee_from_another_table_is_caught_in_code(run):
    code = "fee(F) :- member, fees_table(1, small, F)."
    script = {"entries": [SCRIPT["entries"][0], SCRIPT["entries"][2] | {"name": "fee", "type": "money(USD)"}]}
    script["rules"] = [{"name": "fee", "sentences": ["s8"], "code": code}]
    result = run(script, FEES + "\n" + FEES.replace("Fees", "Fines"), drafts=1)
    assert any('reads the table under "Fees"' in question["text"] for question in result.questions)


@pytest.mark.parametrize("cell", ["1.234", "$1,5", "€5", "$5 a day", "5%"])
def test_a_table_with_a_doubtful_figure_is_left_to_the_model(cell, tmp_path):
    assert outline(tmp_path, FEES).tables and not outline(tmp_path, FEES.replace("$1,234", cell)).tables


@pytest.mark.parametrize(
    ("text", "body", "words"),
    [
        ("at least two years", "months(M), M >= 24", None),
        ("at least two years", "months(M), M < 2 * 12", None),
        ("at least two years", "months(M), M > 23", None),
        ("at least two years", "months(M), M >= 2", "2 months"),
        ("at least two years", "months(M), 24 < M", "other side"),
        ("6 months or less", "months(M), M < 6", "other side"),
        ("more than EUR 1,000", "cost(C), C <= 1000", None),
        ("mehr als 1.000,50 EUR", "cost(C), C > 1000.50", None),
        ("more than EUR 1,000", "cost(C), C >= 1000", "other side"),
        ("more than EUR 1,000", "cost(C), C > 1500", "uses 1500"),
        ("no more than $25", "cost(C), C >= 25", "other side"),
        ("15% off, up to 40", "cost(C), @round(0.85 * C, 2) > 40", None),
        ("15% off", "cost(C), 0.25 * C > 0", "uses 0.25"),
        ("within 48 hours", "sent(S), seen(T), T - S <= 48 * 3600", None),
        ("within 48 hours", "sent(S), seen(T), T - S <= 48", "48 seconds"),
        ("within two weeks", "bought(B), due(D), D > B + 2", "2 days"),
        ("within two weeks", "bought(B), due(D), D >= B + 14", "other side"),
        ("at most twenty-five", "#count { M : months(M) } < 25", "other side"),
    ],
)
def test_figures_are_compared_with_the_text(text, body, words):
    kinds = {
        "months": "int",
        "cost": "money(EUR)",
        "sent": "datetime",
        "seen": "datetime",
        "bought": "date",
        "due": "date",
    }
    lines = [f"%@ input {name}: {kind}" for name, kind in kinds.items()]
    model = Policy.parse("\n".join([*lines, "%@ output a: bool", f"a :- {body}."]))._engine.model
    found = discrepancies(model, model.written_statements, text, "", 0)
    assert words in " ".join(found) if words else not found


@pytest.fixture
def revised(run):
    """The club's policy is signed, and then its definition of an adult changes."""
    (question,) = run(SCRIPT, CLUB, page=True).questions
    amend(run.out / "door.lp", {question["id"]: "accept"})
    sign_off(run.out / "door.lp", by="owner_1")
    rules = [ADULT | {"code": "adult :- age(A), A >= 21."}, SCRIPT["rules"][1] | {"sentences": ["s5"]}]
    cases = [SCRIPT["cases"][0] | {"name": "at 21", "facts": {"age": 21}}]
    return run({"rules": rules, "cases": cases}, CLUB.replace("18", "21"), page=True)


def test_a_changed_definition_reaches_the_section_that_uses_it_and_no_other(revised, run):
    for call in run.calls:
        assert re.findall(r"^s\d+", fenced(call, "sentences"), re.MULTILINE) == ["s2", "s3", "s4", "s5"]
        assert call.task != "DraftReply" or "barred :- not adult." in fenced(call, "lapsed")
    assert [(q["kind"], q["rules"]) for q in revised.questions] == [
        ("change", ["adult"]),
        ("change", ["bar"]),
    ]
    change = revised.changes[0]
    assert change["old_code"] == ADULT["code"] and 18 <= change["example"]["facts"]["age"] < 21
    assert (change["example"]["output"], change["example"]["old"], change["example"]["new"]) == (
        "bar",
        True,
        False,
    )
    assert [case.name for case in Policy.load(revised.files["policy"]).test().cases] == ["a member", "at 21"]


def test_the_signed_version_is_in_force_until_the_next_is_signed(revised, run):
    def in_force():
        return Policy.load(run.out / "door.lp", require_signoff=True).verdict("bar", {"age": 19})

    successor = run.out / "next" / "door.lp"
    assert (revised.files["policy"], in_force()) == (str(successor), "valid")
    assert run({}, page=True).questions == revised.questions and not run.calls
    with pytest.raises(PolicyError, match="is open"):
        sign_off(successor, by="owner_2")
    amend(successor, {question["id"]: "accept" for question in revised.questions})
    assert in_force() == "valid" and "now in force" in str(sign_off(successor, by="owner_2"))
    assert in_force() == "invalid" and not successor.parent.exists()
    assert json.loads((run.out / "door.signoff.json").read_text())["by"] == "owner_2"
    assert (run({}, page=True).status, run.calls, in_force()) == ("ok", [], "invalid")


def test_a_successor_overwrites_no_edit_and_a_copy_replaces_nothing(revised, run):
    amend(successor := run.out / "next" / "door.lp", {q["id"]: "accept" for q in revised.questions})
    signed = (run.out / "door.lp").read_text()
    assert sign_off(shutil.copytree(successor.parent, run.out / "copy") / "door.lp", by="owner_2")
    (cases := run.out / "door.cases.yaml").write_text(cases.read_text() + "# mine\n")
    assert "has changed since it was drafted" in sign_off(successor, by="owner_2").unresolved[0]
    assert (run.out / "door.lp").read_text() == signed and "# mine" in cases.read_text()


def test_a_further_edit_of_the_document_voids_the_signoff(revised, run, tmp_path):
    (tmp_path / "door.md").write_text(CLUB.replace("18", "25"))
    with pytest.raises(PolicyError, match="has changed since"):
        Policy.load(run.out / "door.lp", require_signoff=True)


def test_three_times_the_text_costs_about_three_times_the_tokens():
    small, large = cost(12, drafts=1), cost(36, drafts=1)
    assert large.parts > 2 and large.usage.tokens < 3.6 * small.usage.tokens
