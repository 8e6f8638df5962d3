"""The rules as plain data mean what they mean to clingo."""

import clingo
import pytest

from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Element,
    Operation,
    Variable,
)
from tests.model.policy_support import assert_warned, read

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}


def listed(nodes, separator=","):
    return separator.join(map(written, nodes))


def written(node):
    match node:
        case Constant(value):
            return f"({show(value)})"
        case Variable(name):
            return name
        case Compound(name, args):
            return f"{name}({listed(args)}{'' if name else ','})"
        case Operation("abs", args):
            return f"|{listed(args)}|"
        case Operation(op, (arg,)):
            return f"({op.replace('neg', '-')}{written(arg)})"
        case Operation(op, args):
            return f"({listed(args, op)})"
        case Atom(name, args, negations):
            return f"{'not ' * negations}{name}({listed(args)})"
        case Comparison(terms, ops, negated):
            chain = "".join(written(term) + op for term, op in zip(terms, (*ops, ""), strict=False))
            return "not " * negated + (chain or "#true")
        case Conditional(literal, condition):
            return written(literal) + (f":{listed(condition)}" if condition else "")
        case Element(terms, literal, condition):
            parts = [
                None if terms is None else listed(terms),
                literal and written(literal),
                listed(condition),
            ]
            return ":".join(part for part in parts if part is not None)
        case Disjunction(elements):
            return listed(elements, ";")
        case Aggregate(function, elements, guards, negations):
            name = "" if not elements or elements[0].terms is None else f"#{function}"
            left = "".join(written(term) + MIRRORED[op] for op, term in guards[1:])
            right = "".join(op + written(term) for op, term in guards[:1])
            return f"{'not ' * negations}{left}{name}{{{listed(elements, ';')}}}{right}"
    assert node is None
    return ""


def program_of(model):
    lines = []
    for statement in model.statements:
        head, body = statement.head, listed(statement.body, ";")
        if isinstance(head, Cost):
            lines.append(f":~ {body}. [{written(head.weight)}@{listed((head.priority, *head.terms))}]")
        else:
            lines.append(f"{written(head)} :- {body}.")
    return "\n".join(lines)


def answer_sets(program):
    control = clingo.Control(["0", "--warn=none", "--opt-mode=enum"])
    control.add(program)
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        return sorted((sorted(map(str, model.symbols(atoms=True))), model.cost) for model in models)


@pytest.mark.parametrize(
    "program",
    [
        "p(7+2, 7-2, 7*2, -7/2, -7\\2, 7**2, 6&3, 6?3, 6^3, ~7, |2-7|, -2**2, 2-3-4, 2**3**2, --1).",
        'p(0x1F, 0o17, 0b101, "a\\n\\"\\\\é", f(g), -f(1), -a, (), (1,), (1,2), f(), #inf, #sup, a\', _b).',
        "n(1..3). a(X) :- n(X), X<2. b(X) :- n(X), X<=2. c(X) :- n(X), X>2. d(X) :- n(X), X>=2.",
        "n(1..3). a(X) :- n(X), X==2. b(X) :- n(X), X<>2. c(X) :- n(X), not 1<X<3. "
        "d(X) :- n(X), not not X=1.",
        "a :- #true. b :- #false. c :- not #true. d :- not #false. e :- not not #false. #true :- a.",
        "{a;b;c}. not a :- b. not not b :- c. #false :- a, c. -d :- not a. e :- -d, not not b.",
        "{a;b}2. 1{c;d}. 1<{e;f;g}<3. {h;i}=1. 1!={j;k}.",
        "n(1..3). 2 <= #sum { X,k : p(X) : n(X) } <= 4. #count { 1 : q; 2 : r } = 1.",
        "{p(-1..2)}. a(S) :- S=#sum{X:p(X)}. b(S) :- #sum+{X:p(X)}=S. "
        "c :- not 0<#min{X:p(X)}. d :- 1>#max{X:p(X)}.",
        "{p(1..3)}. a :- 2{p(X)}. b :- not not {not p(1); p(2)}1. c :- #count{X:p(X)}>=2. d :- not p(_).",
        "n(1..2). p(X):n(X) | q. a :- p(X):n(X); n(1). r, s :- a.",
        "p(1;2,3;). q((a;b),(1;2)). -r(1;2). s(|1;-2|). t :- p(1;5). u :- not p(1;5). "
        "v(X) :- X=(1;2)+(10;20).",
        "c(1;2). {a(1;2):c(2;3)}(1;2). b(1;2);d. e :- a(X):c(X;X+1). f :- #sum{(1;2):a(1;2)}>2.",
        "{c;a(1..2)}. x :- a(1;2):c. h(a;b):c.",
        "p(n, f, f(), f(n), -f). f. n(n). #const n = f+1. #const f = 3.",
        "#const n = 1. [default] #const n = 2. [override] default(n). override :- default(2).",
        "{a;b;c}. :~ a. [2@1,x] :~ b. % why\n [3] #minimize{1,y:c; 4@1:b}. #maximize{5@2:c; 1:a}.",
        "#program base. {a;b}. #heuristic a. [1,level] #project a/0. #project b. #show a/0. #defined z/0.",
        "p(1,a). p(a,1). p(X,Y) :- p(Y,X). q(X,X) :- p(X,X). q(X,Y) :- p(X,Y).",
    ],
)
def test_clingo_finds_the_same_answer_sets(program):
    assert answer_sets(program_of(read(program))) == answer_sets(program) != []


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("4294967297", Constant(4294967297)),
        ("9" * 100, Constant(10**100 - 1)),
        ("-2147483649", Constant(-2147483649)),
        ("0xFFFFFFFFF", Constant(2**36 - 1)),
        ("0o1" + "0" * 20, Constant(2**60)),
        ("0b1" + "0" * 70, Constant(2**70)),
        ("gold", Constant(("gold",))),
        ("-2147483648 / -1", Operation("/", (Constant(-2147483648), Constant(-1)))),
        ('@date("2026-01-31")', Constant(20484)),
        ("@date(start)", Constant(0)),
        ("@date(X)", Operation("@date", (Variable("X"),))),
        ("@add_months(X, 1)", Operation("@add_months", (Variable("X"), Constant(1)))),
    ],
)
def test_terms(term, expected):
    model = read(f'#const start = "1970-01-01". p({term}) :- q(X). q(1).')
    assert model.statements[0].head == Atom("p", (expected,))


def outputs(text):
    return {name: (output.type.kind, output.predicates) for name, output in read(text).outputs.items()}


def test_with_no_show_every_derived_predicate_is_an_output():
    assert outputs("a. p. p(1). -q(1) :- a. { r }.") == {
        "a": ("bool", (("a", 0),)),
        "p": ("atoms", (("p", 0), ("p", 1))),
        "-q": ("atoms", (("-q", 1),)),
        "r": ("bool", (("r", 0),)),
    }


def test_show_picks_the_outputs():
    assert outputs("a. p. p(1). -p(2). #show p/1. #show -p/1.") == {
        "p": ("atoms", (("p", 1),)),
        "-p": ("atoms", (("-p", 1),)),
    }
    assert outputs("a. #show.") == {}


def test_a_shown_term_is_derived_in_private():
    text = "p(1). q(2). #show p/1. #show p(X) : q(X). #show -b : q(2)."
    assert outputs(text) == {"p": ("atoms", (("p", 1), ("#p", 1))), "-b": ("bool", (("#-b", 0),))}
    shown = read(text).statements[2]
    assert (shown.head, shown.rule) == (Atom("#p", (Variable("X"),)), None)


def test_a_shown_term_alone_hides_nothing():
    assert list(outputs("a. #show b : a.")) == ["a", "b"]


def test_show_changes_nothing_in_an_annotated_file():
    model = read("%@ output a: bool\na. b. #show b/0. #show c : b.")
    assert (list(model.outputs), len(model.statements), model.warnings) == (["a"], 2, ())


@pytest.mark.parametrize(
    ("text", "message", "advice"),
    [
        (
            "bird. a :- «brid». b :- brid.",
            "no rule derives `brid`, so it never holds",
            "did you mean `bird`?",
        ),
        ("a. #show «b»/1.", "`b/1` is shown, but no rule derives it", None),
        (
            "p(1). «#show X : p(X).»",
            "this `#show` is left out: an output needs a name",
            "wrap the term in one, as in `#show total(X)`",
        ),
    ],
)
def test_warnings_in_a_plain_program(text, message, advice):
    assert_warned(text, message, advice)
