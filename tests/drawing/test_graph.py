"""`graph`: what is drawn, that text stays text, and that the SVG is laid out properly."""

import html
import re
from itertools import combinations
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from asp_policy import Interview, Policy, PolicyError, graph
from asp_policy._cli import main
from asp_policy._policy import engine_of
from asp_policy._syntax.srg_tree import write_string
from tests.model.srg_graphs import PRIOR_AUTH, ROOT, parse, random_policy

SVG = "{http://www.w3.org/2000/svg}"
TRAVEL = """
%@ input cost: int "How much?"
%@ input signed: bool
%@ output approved: bool
limit(1000).
%@ rule dear "A dear trip needs a signature."
refused :- cost(C), limit(L), C > L, not signed.
%@ assume otherwise
approved :- not refused.
"""
TREE = """predicate a: "A?" predicate b: "B?" predicate c: "C?" predicate idle: "Idle?"
define d: any(b, c) outcome fine: "Fine" outcome bad: "Bad" outcome never: "Never"
path one: a => d => fine  path two: a => d !=> bad  path three: a !=> bad
"""
HOSTILE = [
    '"]; x -> y',
    "</text><script>a()</script>",
    "&amp; #35; \\N \\",
    "%%{init: {}}%% `a` $$b$$",
    "a\x1b\0b",
]


def arrows(dot, only=""):
    names = dict(re.findall(r'(n\d+) \[label="([^"\\]*)', dot))
    found = re.findall(r"(n\d+) -> (n\d+) \[style=(\w+)(.*)", dot)
    signs = {"solid": "->", "dashed": "-x", "dotted": ".."}
    return sorted(f"{names[a]} {signs[style]} {names[b]}" for a, b, style, rest in found if only in rest)


def boxes(svg, only="box"):
    groups = ElementTree.fromstring(svg).iter(f"{SVG}g")
    return [group for group in groups if {"box", only} <= set(group.get("class").split())]


def lines(box):
    return [text.text for text in box.iter(f"{SVG}text")]


def test_a_clingo_policy_is_drawn_as_what_depends_on_what():
    policy = Policy.parse(TRAVEL)
    expected = "cost -> dear, dear -> refused, limit -> dear, otherwise -> approved, refused -x otherwise"
    assert arrows(graph(policy, "dot")) == [*expected.split(", "), "signed -x dear"]
    kinds = {lines(box)[0]: box.get("class").split()[1] for box in boxes(graph(policy, "svg"))}
    assert [kinds[name] for name in ("cost", "limit", "dear", "refused", "otherwise", "approved")] == [
        *("input", "data", "rule", "derived", "assume", "output")
    ]


def test_srg_is_drawn_as_paths_that_share_their_first_steps():
    expected = "a -> d, a -x three, b .. d, c .. d, d -> one, d -x two, one -> fine, three -> bad, two -> bad"
    assert arrows(graph(parse(TREE), "dot")) == expected.split(", ")
    names = [lines(box)[0] for box in boxes(graph(parse(TREE), "svg"))]
    assert sorted(names) == ["a", "b", "bad", "c", "d", "fine", "idle", "never", "one", "three", "two"]


def test_mermaid_has_the_same_arrows_as_dot():
    policy = Policy.load(PRIOR_AUTH)
    found = re.findall(r"^  (n\d+) -\.?->\S* (n\d+)$", graph(policy), re.MULTILINE)
    assert found == re.findall(r"(n\d+) -> (n\d+)", graph(policy, "dot"))
    assert len(found) == 22


@pytest.mark.parametrize("text", HOSTILE)
def test_text_stays_text(text):
    policy, shown = parse(f"predicate a: {write_string(text)}"), text.replace("\x1b\0", r"\x1b\x00")
    svg = graph(policy, "svg")
    assert [lines(box) for box in boxes(svg)] == [["a", shown]]
    assert {node.tag for node in ElementTree.fromstring(svg).iter()} == {
        SVG + tag for tag in ("svg", "title", "rect", "g", "text")
    }
    [label] = re.findall(r'n0 \[label="a\\n((?:[^"\\]|\\["\\])*)", style', graph(policy, "dot"))
    assert html.unescape(re.sub(r"\\(.)", r"\1", label)) == shown
    [label] = re.findall(r'n0\("<b>a</b><br/>((?:[\w ()/-]|#\d+;)*)"\)\n', graph(policy))
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == shown.replace("$$", "$\u200b$")


def test_what_mermaid_would_read_twice_is_broken_up():
    drawn = graph(parse(r'predicate a: "fa:fa-user C:\\new"'))
    assert "fa#58;#8203;fa-user C#58;#92;#8203;new" in drawn


def check_layout(svg):
    assert not re.search(r"<(script|style|a|image|use|foreignObject)\b| (id|style|href|on\w+)=", svg)
    left, top, width, height = map(float, ElementTree.fromstring(svg).get("viewBox").split())
    frames = [
        [float(box.find(f"{SVG}rect").get(key)) for key in ("x", "y", "width", "height")]
        for box in boxes(svg)
    ]
    for x, y, w, h in frames:
        assert left <= x <= x + w <= left + width
        assert top <= y <= y + h <= top + height
    for (x, y, w, h), (x2, y2, w2, h2) in combinations(frames, 2):
        assert x + w < x2 or x2 + w2 < x or y + h < y2 or y2 + h2 < y
    # Arrows bend only between the columns, so one could cross a box only on a level stretch.
    for start, level, end in re.findall(r"(?=[ M](\d+) (\d+)H(\d+))", svg):
        middle = (int(start) + int(end)) / 2
        assert not any(x + 2 < middle < x + w - 2 and y < int(level) < y + h for x, y, w, h in frames)


@pytest.mark.parametrize("path", sorted((ROOT / "rules").glob("*.lp")), ids=lambda path: path.stem)
def test_every_rule_has_a_box_and_nothing_overlaps(path):
    policy = Policy.load(path)
    svg, model = graph(policy, "svg"), engine_of(policy).model
    check_layout(svg)
    assert {lines(box)[0] for box in boxes(svg)} >= {
        *model.inputs,
        *model.outputs,
        *(r.name for r in model.rules),
    }


def test_random_policies_show_every_name():
    for seed in range(25):
        made = random_policy(seed)
        svg = graph(parse(made.text), "svg")
        check_layout(svg)
        assert {lines(box)[0] for box in boxes(svg)} >= {
            *made.predicates,
            *made.outcomes,
            *made.defines,
            *made.paths,
        }


@pytest.mark.parametrize("text", ["", "a :- a.", "a :- not b. b :- not a. -c :- a. #show d(1) : b.", ":- ."])
def test_odd_programs_are_drawn(text):
    check_layout(graph(Policy.parse(text), "svg"))


def test_a_long_chain_is_drawn():
    chain = "".join(f"define d{n}: all(a, d{n + 1})\n" for n in range(1100))
    policy = parse(f'predicate a: "?" outcome b: "!" path p: d0 => b\n{chain}define d1100: a')
    svg = graph(policy, "svg")
    assert len(boxes(svg)) == 1104
    assert len(svg) < 2000 * 1104  # the arrows from `a` share their way


def interviewed(policy, answers, **options):
    interview = Interview(policy, **options)
    for name, value in answers.items():
        interview.answer(name, value)
    return interview


def test_a_trace_marks_its_path(tmp_path):
    policy = parse(TREE)
    interview = interviewed(policy, {"a": True, "b": None, "c": True})
    dot = graph(policy, "dot", trace=interview)
    assert arrows(dot, "penwidth") == ["a -> d", "c .. d", "d -> one", "one -> fine"]
    marked = {lines(box)[0]: lines(box)[-1] for box in boxes(graph(policy, "svg", trace=interview), "marked")}
    assert marked == {"a": "YES", "b": "UNKNOWN", "c": "YES", "d": "YES", "one": "TAKEN", "fine": "REACHED"}
    interview.save(tmp_path / "trace.json")
    assert graph(policy, "dot", trace=tmp_path / "trace.json") == dot
    with pytest.raises(PolicyError, match="another version"):
        graph(parse(TREE + "path four: b => bad"), trace=tmp_path / "trace.json")


def test_an_unanswered_step_marks_neither_arrow():
    policy = parse(TREE)
    assert arrows(graph(policy, "dot", trace=interviewed(policy, {"a": True})), "penwidth") == ["a -> d"]


def test_what_is_given_can_take_a_path():
    policy = parse(TREE)
    interview = interviewed(policy, {"c": False}, given="a and (b or c)")
    assert arrows(graph(policy, "dot", trace=interview), "penwidth") == [
        "a -> d",
        "b .. d",
        "c .. d",
        "d -> one",
        "one -> fine",
    ]


def test_a_trace_marks_the_rules_that_apply():
    policy = Policy.parse(TRAVEL)
    interview = interviewed(policy, {"cost": 2000, "signed": False})
    assert arrows(graph(policy, "dot", trace=interview), "penwidth") == [
        *("cost -> dear", "dear -> refused", "signed -x dear")
    ]
    marked = {lines(box)[0]: lines(box)[-1] for box in boxes(graph(policy, "svg", trace=interview), "marked")}
    assert marked == {
        "cost": "= 2000",
        "signed": "NO",
        "dear": "APPLIES",
        "refused": "refused",
        "approved": "NO",
    }


@pytest.mark.parametrize(
    ("options", "message"), [({"format": "png"}, "must be"), ({"trace": 1}, "an Interview")]
)
def test_bad_arguments(options, message):
    with pytest.raises(PolicyError, match=message):
        graph(parse(TREE), **options)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tree.srg").write_text(TREE)
    policy = Policy.load("tree.srg")

    def run(*arguments):
        return CliRunner().invoke(main, ["graph", "tree.srg", *arguments])

    assert (run().stdout, run("--format", "dot").stdout) == (graph(policy), graph(policy, "dot"))
    assert [run("--output", "tree.svg").exit_code for _ in range(2)] == [0, 0]
    assert (tmp_path / "tree.svg").read_text("utf-8") == graph(policy, "svg")
    for arguments in (
        ("--output", "tree.srg"),
        ("--output", "a.png"),
        ("--trace", "tree.srg"),
        ("--timeout", "1e-9"),
    ):
        refused = run(*arguments)
        assert (refused.exit_code, refused.stdout, "internal" in refused.stderr) == (2, "", False)
    assert (tmp_path / "tree.srg").read_text() == TREE
