"""The page shows all that decides a case, loads nothing, and keeps users' text as text."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError, review, sign_off
from asp_policy._policy import engine_of
from tests.review.conftest import RIGHT

RULES = Path(__file__).parents[2] / "rules"
EVIL = "<img src=x onerror=alert(1)></textarea></script>'{{ 7 * 7 }}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self._parts = [], []
        self.feed(html)
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._parts.append(data)


def text_of(path, **options):
    return Page(review(Policy.load(path), **options)).text


def test_a_translated_policy(folder):
    text = text_of(folder.policy)
    for words in (
        "The document says Nobody goes abroad in their first six months. Travel, line 5",
        "If abroad is yes and months is at most 6 Then refused applies",
        "Exactly six months: yes or no?",
        "no as in draft 1 (in use) yes as in draft 2",
        "Be nice to <img src=x> and to everyone else. Travel, line 7 It is advice.",
        "2 questions to settle",
        "1 assumption to confirm",
        "Not signed off",
    ):
        assert words in text
    assert "stale" not in text


def test_it_is_the_same_wherever_and_whenever_it_is_made(folder, tmp_path_factory):
    moved = shutil.copytree(folder.path, tmp_path_factory.mktemp("moved") / "there")
    html = review(Policy.load(folder.policy), folder.path / "page.html")
    assert html == (folder.path / "page.html").read_text() == review(Policy.load(moved / "trips.lp"))


def test_users_text_is_text_and_nothing_is_loaded(tmp_path):
    policy = tmp_path / "p.lp"
    policy.write_text(
        f'%@ policy p "{EVIL}" context "{EVIL}"\n%@ input s: string "{EVIL}" context "{EVIL}"\n'
        f'%@ output ok: bool "{EVIL}"\n%@ assume r "{EVIL}\u202e" source "{EVIL}"\nok :- s("{EVIL}\x01").'
    )
    html = review(Policy.load(policy))
    page = Page(html)
    assert page.text.count(EVIL) > 8
    assert "\u202e" not in html
    assert "\x01" not in html
    names = [tag for tag, _ in page.tags]
    assert (names.count("script"), names.count("img"), names.count("link")) == (1, 0, 0)
    ids = {attributes.get("id") for _, attributes in page.tags}
    for _, attributes in page.tags:
        assert not [key for key in attributes if key in ("src", "style") or key.startswith("on")]
        assert "href" not in attributes or attributes["href"].removeprefix("#") in ids
    assert "default-src 'none'" in html
    assert not re.search(r"https?://|unsafe-inline", html)


def test_stale_provenance_is_said_to_be(folder):
    folder.edit("trips.lp", "rule cost", "rule price")
    text = text_of(folder.policy)
    assert "is stale: the policy has been edited" in text
    assert "The rule that covered it is no longer in the policy." in text
    folder.edit("trips.md", "first six", "first nine")
    text = text_of(folder.policy)
    assert "is stale: the document has changed" in text
    assert "first six months. No longer in the document" in text
    assert "first nine months. Travel, line 5 It was not in the document" in text
    (folder.path / "trips.md").unlink()
    assert "cannot be held against today's document" in text_of(folder.policy)


def test_a_document_beside_a_policy_written_by_hand(folder, tmp_path_factory):
    (policy := tmp_path_factory.mktemp("alone") / "p.lp").write_text(RIGHT)
    text = text_of(policy, document=folder.path / "trips.md")
    assert "The document says Nobody goes abroad in their first six months. Travel, line 5" in text
    assert "1 sentence without a rule" in text
    assert "These were made up" in text
    assert "months: 5" in text
    with pytest.raises(PolicyError, match="missing"):
        text_of(policy, document=folder.path / "none.md")


def test_the_state_of_the_sign_off_and_the_cases(folder):
    folder.settle()
    sign_off(folder.policy, by="owner_1")
    assert "Signed off by owner_1 on 2" in text_of(folder.policy)
    folder.edit("trips.lp", "M < 6", "M < 7")
    text = text_of(folder.policy)
    assert "The sign-off is void: the policy has changed since" in text
    assert "The policy contradicts your answer" in text
    assert "The rules give: approved: no" in text


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "bird(tweety). flies(X) :- bird(X).",
            ["Always bird applies to tweety", "No sentence is given for this"],
        ),
        ("", ["This policy has no rules."]),
        ("n(3). small :- n(N), 2 ** N < 9.", ["cannot be put into words with certainty", "2 ** N"]),
        ("#defined p/0. q :- not p.", ["no rule, so it never applies"]),
    ],
)
def test_plain_programs(source, words):
    text = Page(review(Policy.parse(source))).text
    assert [part for part in words if part not in text] == []


def test_srg():
    source = 'predicate a: "A?" outcome ok: "Fine." define d: not(a) path p: d => ok label: "Unless A."'
    source += ' cite: c citation c: {source_ref: "Page 2", excerpt: "A bars it."}'
    text = Page(review(Policy.parse(source, language="srg"))).text
    assert "The document says A bars it. Page 2" in text
    assert "What the rule does If d applies Then ok is yes" in text and "ok: Fine." in text


@pytest.mark.parametrize("name", ["travel", "mortgage", "bike", "rollout"])
def test_the_examples(name):
    policy = Policy.load(RULES / f"{name}.lp")
    text = Page(review(policy)).text
    assert all(rule.text in text for rule in engine_of(policy).model.rules)
    assert "failing" not in text


def test_a_broken_case_file_is_reported_on_the_page(folder):
    folder.edit("trips.cases.yaml", "outputs:", "output:")
    assert "The case file cannot be read: output is not a key" in text_of(folder.policy)


def test_the_command(folder, run):
    done = run("review", folder.policy, "--output", folder.path / "page.html", "--json")
    assert (done.exit_code, json.loads(done.stdout)["counts"]["unsettled_questions"]) == (0, 2)
    (document := folder.path / "trips.html").write_text("<p>Nobody travels.</p>")
    before = folder.snapshot()
    for output in (folder.policy, document):
        assert run("review", folder.policy, "--output", output, "--document", document).exit_code == 2
    assert folder.snapshot() == before
    folder.edit("trips.provenance.json", '"format": 1', '"format": 2')
    assert "upgrade asppolicy" in run("review", folder.policy, "--output", folder.path / "page.html").stderr


def test_baggage_has_no_tuples_and_its_prices_are_tables():
    text = text_of(RULES / "baggage.lp")
    assert "applies to" not in text
    assert "canada, nearby, cuba or haiti 35.00 near south 45.00" in text
    assert "carry on 1 22 carry on 2 14" in text


def test_a_step_without_a_sentence_is_folded_into_the_rule_that_reads_it(folder):
    assert "Where refused comes from If cost is more than EUR 1,000.00" in text_of(folder.policy)


def test_made_up_cases_are_lifelike_and_follow_the_owners_answers(tmp_path):
    (policy := tmp_path / "p.lp").write_text(
        "%@ input bags: table(wide: int 1..99, high: int 1..99, kg: int 1..99)\n%@ output big: bool\n"
        "size(W + H) :- bags(_, W, H, _).\nbig :- size(S), S > 60.\nbig :- bags_kg(_, K), K > 50.\n"
    )
    (tmp_path / "p.cases.yaml").write_text(
        "format: 1\ncases:\n- {name: owner none, facts: {bags: []}, outputs: {big: false}}\n"
    )
    stored, made_up = text_of(policy).split("These were made up")
    assert "owner none" in stored
    assert "wide 24, high 24, kg 51" in made_up
    assert not re.search(r"(wide|high|kg) 1\b", made_up)
