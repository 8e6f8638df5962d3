"""Rules that clingo accepts, but that can only be mistakes."""

import pytest

from tests.model.policy_support import assert_refused, assert_warned, read

DECLARED = """\
%@ input member: bool
%@ input cost: money(EUR) 0..
%@ input born: date
%@ input code: string
%@ input tier: enum(gold, basic)
%@ input extras: set(wifi, meal)
%@ input bags: table(kind: enum(cabin, hold), kg: int, paid: bool)
%@ output fee: int
%@ output grade: enum(pass, fail)
fee(1). grade(pass).
"""
HEAD = "`member` is an input, so it cannot be in a rule's head"
DERIVE = "an input comes only from the facts; derive a predicate of another name from it"
GLOD = ("`glod` is not a value of `tier`", "did you mean `gold`?")
UNLIKE = "values of different types are never equal, and their order means nothing"
LOOK_UP = "look a number up for it in a list of facts, and use that"
LIMIT = "define it with `#const limit = ...`, or read its value into a variable"
BIND = "bind it in the body, with an atom that is not negated or with `X = ...`"
DOMAIN = "a `domain` says which facts cannot occur; for a constraint on conclusions, use `rule`"


@pytest.mark.parametrize(
    ("text", "message", "advice"),
    [
        ("a :- not «membr».", "`membr` is not an input, and no rule derives it", "did you mean `member`?"),
        (
            "{ a : «zzz» }.",
            "`zzz` is not an input, and no rule derives it",
            "declare it with `%@ input`, derive it, or add `#defined zzz/0.` if it never holds",
        ),
        (
            "p(1). a :- p(1), #count { X : «p»(X,X) } > 0.",
            "no rule derives `p` with 2 arguments",
            "it is derived with 1 argument",
        ),
        (
            "p. a :- -«p».",
            "no rule derives `-p`",
            "`-p` holds only where a rule says so; did you mean `not p`?",
        ),
        (
            "%@ output ok: bool\na :- «ok».",
            "the output `ok` is read here, but no rule derives it",
            "add a rule for it, or `#defined ok/0.` if it never holds",
        ),
        ("«member».", HEAD, DERIVE),
        ("{ a; «member» } :- cost(1).", HEAD, DERIVE),
        ("a | «member».", HEAD, DERIVE),
        ("a :- -«member».", "the input `member` cannot be negated with `-`", "write `not member`"),
        ("-«tier»(gold).", "the input `tier` cannot be negated with `-`", "write `not tier(X)`"),
        (
            "a :- «member»(true).",
            "the input `member` takes no arguments, not 1",
            "write `member` or `not member`",
        ),
        (
            "a :- «bags»(_,_,_).",
            "the input `bags` takes 4 arguments, not 3",
            "write `bags(Row, Kind, Kg, Paid)`",
        ),
        ("«fee»(1,2).", "the output `fee` takes 1 argument, not 2", "write `fee(X)`"),
        ("a :- «fee».", "the output `fee` takes 1 argument, not 0", "write `fee(X)`"),
        ("p(glod). a :- p(glod), not tier(«glod»).", *GLOD),
        ("a :- tier(gold;«glod»).", *GLOD),
        ("a :- tier(T), T != «glod».", *GLOD),
        ("a :- «glod» = U, U = T, tier(T).", *GLOD),
        ("a :- T = «glod», not tier(T).", *GLOD),
        ("a :- #count { T : tier(T), T != «glod» } > 0.", *GLOD),
        ("a :- T != «glod» : tier(T).", *GLOD),
        ("{ p(T) : T != «glod» } :- tier(T).", *GLOD),
        ("#const best = glod. a :- tier(«best»).", *GLOD),
        ("level(T) :- tier(T). a :- level(«glod»).", *GLOD),
        ("#minimize { 1 : tier(«glod») }.", *GLOD),
        ("a :- extras(«spa»).", "`spa` is not a value of `extras`", "its values are `wifi`, `meal`"),
        (
            "a :- bags(_,«hodl»,_,_).",
            "`hodl` is not a value of the column `kind` of `bags`",
            "did you mean `hold`?",
        ),
        (
            "a :- bags(_,_,_,«no»).",
            "`no` is not a value of the column `paid` of `bags`",
            "its values are `true`, `false`",
        ),
        ("grade(«pas»).", "`pas` is not a value of `grade`", "did you mean `pass`?"),
        ("a :- grade(G), G != «pas».", "`pas` is not a value of `grade`", "did you mean `pass`?"),
        (
            'a :- tier(«"gold"»).',
            '`tier` is a constant, but it is compared with the string `"gold"`',
            "write `gold` without quotes",
        ),
        (
            "a :- bags(_,_,_,«1»).",
            "the column `paid` of `bags` is a constant, but it is compared with the number `1`",
            "its values are `true`, `false`",
        ),
        (
            "a :- bags(«hold»,_,_,_).",
            "the row of `bags` is a number, but it is compared with the constant `hold`",
            "define it with `#const hold = ...`, or read its value into a variable",
        ),
        (
            "a :- code(«admin»).",
            "`code` is a string, but it is compared with the constant `admin`",
            'write `"admin"`, in quotes',
        ),
        (
            "a :- code(C), C != «null».",
            "`code` is a string, but it is compared with the constant `null`",
            "a fact that is left out is unknown, not `null`; if there may be none, declare it `optional`",
        ),
        (
            'a :- cost(C), «"5"» < C.',
            '`cost` is a number, but it is compared with the string `"5"`',
            "write `5` without quotes",
        ),
        (
            'a :- born(B), B < «"2000-01-01"».',
            '`born` is a date, but it is compared with the string `"2000-01-01"`',
            "write `2000-01-01` without quotes",
        ),
        (
            "a :- cost(C), 1 < C < «limit».",
            "`cost` is a number, but it is compared with the constant `limit`",
            LIMIT,
        ),
        (
            "a :- cost(C), D = C * 2, D > «limit».",
            "a value from `cost` is a number, but it is compared with the constant `limit`",
            LIMIT,
        ),
        (
            "a :- cost(C), C * «limit» > 1.",
            "a value from `cost` cannot be computed with the constant `limit`",
            LIMIT,
        ),
        (
            "p(C + 1) :- cost(C). a :- p(D), D > «limit».",
            "a value from `cost` is a number, but it is compared with the constant `limit`",
            LIMIT,
        ),
        (
            "a :- #sum { K,R : bags(R,_,K,_) } > «limit».",
            "a value from the column `kg` of `bags` is a number, "
            "but it is compared with the constant `limit`",
            LIMIT,
        ),
        ("a :- tier(T), T = «1 + 1».", "`tier` is a constant, but it is compared with a number", UNLIKE),
        (
            "a :- cost(C), tier(T), C > «T».",
            "`cost` is a number, but it is compared with `tier`, which is a constant",
            UNLIKE,
        ),
        (
            "a :- cost(X), code(«X»).",
            "`code` is a string, but it is compared with `cost`, which is a number",
            UNLIKE,
        ),
        (
            'cap(«"5"»). a :- cost(C), cap(L), C > L.',
            'the string `"5"` meets `cost`, which is a number',
            "write `5` without quotes",
        ),
        (
            'rate(«"gold"»,5). a :- tier(T), rate(T,_).',
            'the string `"gold"` meets `tier`, which is a constant',
            "write `gold` without quotes",
        ),
        ("p(«T» + 1) :- tier(T).", "`tier` is a constant, so it cannot be used in arithmetic", LOOK_UP),
        (
            "a :- code(C), @add_months(«C», 1) > 2026-01-01.",
            "`code` is a string, so it cannot be used in arithmetic",
            LOOK_UP,
        ),
        ("a :- #sum { «E» : extras(E) } > 1.", "`extras` is a constant, so it cannot be summed", LOOK_UP),
        (":~ tier(T). [«T»]", "`tier` is a constant, so it cannot be a weight", LOOK_UP),
        (
            "p(@date(«B»)) :- born(B).",
            "`born` is a date, so it cannot be read by `@date`",
            "`@date` takes a string; use a date as it is",
        ),
        ("p(«X») :- not cost(X).", "nothing gives the variable `X` a value", BIND),
        ("a :- #count { «X» : cost(X) } > 0, X > 1.", "nothing gives the variable `X` a value", BIND),
        (
            "p(«_») :- cost(_).",
            "nothing gives the variable `_` a value",
            "`_` stands only in an atom of the body; name the variable and bind it",
        ),
        (
            "%@ domain «d»\na :- member.",
            "`domain d` holds no constraint",
            "say which cases cannot occur, as in `:- minor, retired.`",
        ),
        (
            "%@ domain «d»",
            "`domain d` names no statement",
            "a name covers the rules and facts below it, up to the next `%@` declaration",
        ),
        (
            "%@ domain d\n:- member.\n«{ a }.»",
            "`domain d` may hold only constraints and plain rules",
            "write a constraint as `:- body.`, or start a new `%@ rule` above this statement",
        ),
        (
            "{ a }. b :- a.\n%@ domain d\n:- member, not «b».",
            "`domain d` may depend only on inputs, but `a` is left to a choice on line 11",
            DOMAIN,
        ),
        (
            "a | b.\n%@ domain d\n:- «b».",
            "`domain d` may depend only on inputs, but `b` is left to a choice on line 11",
            DOMAIN,
        ),
        (
            "a :- not b. b :- c. c :- a.\n%@ domain d\n:- «c».",
            "`domain d` may depend only on inputs, but `a` depends on itself "
            "through `not`, a condition or an aggregate",
            DOMAIN,
        ),
        (
            "a :- #count { 1 : a } = 0.\n%@ domain d\n:- «a».",
            "`domain d` may depend only on inputs, but `a` depends on itself "
            "through `not`, a condition or an aggregate",
            DOMAIN,
        ),
    ],
)
def test_refusals(text, message, advice):
    assert_refused(DECLARED + text, message, advice)


@pytest.mark.parametrize(
    ("text", "message", "advice"),
    [
        (
            "%@ output «approved»: bool\napprove_it.",
            "no rule derives the output `approved`",
            "did you mean `approve_it`?",
        ),
        ('fee(«"5"») :- member.', "`fee` is a number, but this is a string", "write `5` without quotes"),
    ],
)
def test_warnings(text, message, advice):
    assert_warned(DECLARED + text, message, advice)


@pytest.mark.parametrize(
    "text",
    [
        "#defined waived/0. #defined -late/1. a :- not waived, -late(1).",
        "%@ output ok: bool\n#defined ok/0. a :- ok.",
        "a :- #count { X : tier(X), X != gold; X : cost(X), X > 1 } > 0, X = wifi : extras(X).",
        "p(gold;other). a :- p(T), not tier(T), T != other.",
        "p(pass;other). grade(G) :- p(G), G != other.",
        "p(none). p(T) :- tier(T). a :- p(none).",
        "a :- tier(T), extras(E), T != E.",
        "a :- M = #max { K : bags(_,_,K,_) }, M != #inf.",
        "a :- #min { T : tier(T) } = gold.",
        "p((T,C)) :- tier(T), cost(C), -C < 0.",
        'a :- code(C), @date(C) > @date("2026-01-31").',
        'a :- 1 != b, "c" > d.',
        "#const limit = 5. a :- cost(C), C > limit.",
        "-grade(fail) :- member.",
        "e(1,2). r(X,Y) :- e(X,Y). r(X,Z) :- r(X,Y), e(Y,Z).\n"
        "%@ domain d\nh :- not r(1,2), member.\n:- not h.",
        "%@ domain d\n:- #sum { K,R : bags(R,_,K,_) } > 100.",
        "p0(X) :- cost(X)." + "".join(f"p{i + 1}(X) :- p{i}(X)." for i in reversed(range(2000))),
    ],
    ids=lambda text: text[:40],
)
def test_sound_rules_load_without_a_word(text):
    assert read(DECLARED + text).warnings == ()
