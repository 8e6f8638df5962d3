"""Slips that would switch a rule off, or change an amount, without a word: each kind, and its near misses."""

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._model.slips import Spellings, is_slip
from tests.model.policy_support import errors, read

DECLARED = """\
%@ policy slips timezone "Europe/Berlin"
%@ input cost: money(EUR) 0..
%@ input usd: money(USD) 0..
%@ input n: int 0..
%@ input m: int 0..
%@ input day: date
%@ input at: datetime
%@ input code: string
%@ input late: bool
%@ input heavy: bool
%@ input tier: enum(gold, basic)
%@ input pay: enum("credit card", "cash")
%@ input extras: set(wifi, meal)
%@ input items: table(kind: enum(meal, taxi), amount: int 0.., tax: int 0..)
%@ input rates: table(kind: enum(meal, taxi), rate: int 0..)
%@ output fee: money(EUR)
%@ output approved: bool
#defined fee/1. #defined approved/0.
"""
EPOCH = '@datetime("1970-01-01T00:00:00Z")'


def mended(text, fix):
    lines = text.split("\n")
    for span, new in sorted(fix.edits, key=lambda edit: -edit[0].column):
        line = lines[span.line - 1]
        lines[span.line - 1] = line[: span.column - 1] + new + line[span.column - 1 + span.length :]
    return "\n".join(lines)


def sides(text):
    """`a «b¦c» d` as `a b d` and `a c d`."""
    parts = text.replace("»", "«").split("«")
    return ["".join(p.split("¦")[side] if at % 2 else p for at, p in enumerate(parts)) for side in (0, 1)]


SAFE = [
    ("type", "limit(basic, 5). limit(gold, «none¦#sup»).\na :- tier(T), limit(T,L), cost(C), C > L."),
    ("type", "a :- day(D), D > «20454¦2026-01-01»."),
    ("type", "a :- day(«-1¦1969-12-31»)."),
    ("type", "start(«20454¦2026-01-01»). a :- day(D), start(S), D > S."),
    ("type", "start(2020-01-01; «0¦1970-01-01»). a :- day(D), start(S), D + 1 > S."),
    ("type", "#const start = «20454¦2026-01-01». a :- day(D), D > start."),
    ("type", f"a :- at(T), T > «0¦{EPOCH}»."),
    ("type", "a :- day(D), n(N), «¦(»D + 1«¦ - 1970-01-01)» > N."),
    ("type", f"a :- at(T), n(N), N < «¦(»T«¦ - {EPOCH})»."),
    ("truncation", "fee(«¦@trunc(»N / 12«¦)» * C) :- n(N), cost(C)."),
    ("truncation", "fee(«¦@trunc(»(N + 1) / (M - 1)«¦)») :- n(N), m(M)."),
    ("truncation", "p(@ceil(«¦@trunc(»-N / |M|«¦)»)) :- n(N), m(M)."),
    ("truncation", "p(@trunc(«¦@trunc(»N / 7«¦)», 2)) :- n(N)."),
    ("truncation", "p(@round(«¦@trunc(»N / 7«¦)» + 1)) :- n(N)."),
    ("truncation", "years(«¦@trunc(»N / 12«¦)») :- n(N).\nq(Y + 1) :- years(Y).\na :- q(Y), cost(C), C > Y."),
    (
        "truncation",
        "#const share = «¦@trunc(»1 / 3«¦)».\nfee(C * share) :- cost(C). p(C * share) :- cost(C).",
    ),
    ("truncation", "a :- n(N), X = «¦@trunc(»N / 2«¦)», X > 1.5."),
    ("truncation", "a :- #sum { «¦@trunc(»A / 2«¦)»,R : items_amount(R,A) } > 1.5."),
    ("truncation", "p(S) :- S = #sum { «¦@trunc(»N / 2«¦)»,n : n(N); C,c : cost(C) }."),
    ("truncation", "p(@min(1, C, «¦@trunc(»N / 2«¦)»)) :- n(N), cost(C)."),
    ("truncation", "p(«¦@trunc(»(T - U) / 3600«¦)» * C) :- at(T), at(U), cost(C)."),
    ("truncation", "a :- n(D), m(I), «¦@trunc(»D / I«¦)» * 100 <= 43."),
    ("truncation", "a :- n(N), N > «¦@trunc(»3/4«¦)»*100."),
    ("truncation", "a :- n(N), m(M), M/N < «¦@trunc(»1/2«¦)»."),
    ("utc-clock", f"a :- at(T), day(D), «¦(»T«¦ - {EPOCH})» / 86400 > D."),
    ("utc-clock", f"a :- at(T), («¦(»T + 3600«¦ - {EPOCH})») \\ (24 * 3600) > 9."),
    ("utc-clock", f"p(T) :- at(T). q(«¦(»T«¦ - {EPOCH})» / 60 / 60) :- p(T)."),
    ("utc-clock", f"hour(3600). q(«¦(»T«¦ - {EPOCH})» / H) :- at(T), hour(H)."),
    ("domain", "%@ domain d\n:- late, heavy.\n«¦%»\n% Another.\n:- n(1)."),
    ("domain", "%@ domain d\n«¦%»\n:- n(1)."),
]
UNSAFE = [
    ("type", "limit(5; «none¦#sup»).\np(L) :- limit(L), cost(C), C > L."),
    ("type", "a :- day(D), D > «2020¦2020-01-01»."),
    ("type", "a :- day(D), at(T), «¦@local_date(»T«¦)» > D."),
    ("type", "a :- at(T), «¦@local_date(»T«¦)» > 2026-01-01."),
    ("type", "a :- at(T), @year(«¦@local_date(»T«¦)») > 2020."),
    ("bad-date", "a :- day(D), D > «2026-3-15¦2026-03-15»."),
    ("bad-date", "a :- day(D), «31/12/2026¦2026-12-31» < D."),
    ("bad-date", "a :- day(D), D - («2026/12/31¦2026-12-31») > 5."),
    ("bad-date", "#const end = «12/31/2026¦2026-12-31». a :- day(D), D > end."),
    ("bad-date", "end(«2026/12/31¦2026-12-31»). a :- day(D), end(E), D > E."),
    ("bad-date", "closed(2026-01-01; «2026-3-15¦2026-03-15»). a :- day(D), closed(D)."),
    ("type", "a :- day(D), @year(D) < «¦@year(»2026-01-01«¦)»."),
    ("type", "a :- n(N), m(M), «¦@»min(N,500) <= «¦@»min(M,100)."),
    ("type", "a :- day(A), day(B), «¦@»year(A) != «¦@»year(B)."),
    ("type", 'a :- code(N), «¦@»lower(N) = "bob".'),
    ("type", 'no("bob"). a :- code(N), no(«¦@»lower(N)).'),
    ("type", "a :- day(B), 2026 - «¦@year(»B«¦)» > 17."),
    ("type", "a :- day(T), day(B), @year(T) - «¦@year(»B«¦)» > 17."),
    ("type", "a :- day(D), at(T), D - «¦@local_date(»T«¦)» > 17."),
    ("type", "#const limit = 5. a :- cost(A), A > «limt¦limit»."),
    ("not-a-member", 'no("cash"; «"CASH"¦"cash"»). a :- pay(P), no(P).'),
    ("not-a-member", '%@ input c: enum("DE", "KP")\nno(«"kp"¦"KP"»). a :- c(C), not no(C).'),
    ("not-a-member", '%@ input c: enum("DE", "KP")\nno(«"KP "¦"KP"»). a :- c(C), not no(C).'),
    ("capitalised", "a :- tier(«Gold¦gold»)."),
    ("capitalised", "a :- tier(T), T = «Gold¦gold»."),
    ("capitalised", '%@ input c: enum("DE", "KP")\na :- c(«DE¦"DE"»).'),
    ("bitwise", "p(C * (1 + 0.05)«^¦**»N) :- cost(C), n(N)."),
    ("range", "a :- cost(A), «A = 50..150¦50 <= A <= 150»."),
    ("range", "a :- n(A), «A != 0..17¦not 0 <= A <= 17»."),
    ("out-of-range", "a :- at(T), @hour(T)«¦ * 100 + @minute(T)» < 1730."),
    ("unread", "is_bad :- late. «isBad¦is_bad» :- heavy. a :- not is_bad."),
    ("type", "limit(«¦@»min(5, 9)).\na :- n(A), limit(L), A <= L."),
    ("type", "limit(«¦@»min(5, 9)). p(1).\na :- p(A), limit(L), A <= L."),
    ("type", "limit(1) :- late. limit(«¦@»max(M, 9)) :- m(M).\na :- n(A), limit(L), A <= L."),
    ("type", "fee(«¦@»min(C, 500)) :- cost(C)."),
    ("type", "p(«¦@»max(N, 1) * 2) :- n(N)."),
    ("type", 'blocked("kp"). blocked(«ir¦"ir"»).\na :- code(C), not blocked(C).'),
    ("type", 'zip("a1"; «10115¦"10115"»). area(Z) :- zip(Z).\na :- code(C), area(C).'),
    ("type", 'limit(basic, 5). limit(gold, «"2500"¦2500»).\na :- tier(T), limit(T,L), cost(C), C > L.'),
    ("type", 'limit(basic, 5). limit(«"gold"¦gold», 25).\na :- tier(T), limit(T,_).'),
    ("type", 'price(wifi, 5). price(meal, «"7"¦7»).\nfee(C * P) :- cost(C), price(_,P).'),
    ("type", 'price(wifi, 5). price(meal, «"7"¦7»).\na :- #sum { P,E : extras(E), price(E,P) } > 1.'),
    ("type", 'closed(2026-01-01; «"2026-12-25"¦2026-12-25»).\na :- day(D), closed(D).'),
    ("type", 'kinds(meal; «"taxi"¦taxi»).\na :- #count { R : items_kind(R,K), kinds(K) } > 1.'),
    ("not-a-member", "limit(basic, 5). limit(«glod¦gold», 25).\na :- tier(T), limit(T,_)."),
    ("not-a-member", "best(«gld¦gold»). top(X) :- best(X).\na :- tier(T), top(U), T = U."),
    ("not-a-member", "#const best = «golf¦gold». top(best; basic).\na :- top(T), not tier(T)."),
    ("not-a-member", "level(none). level(T) :- tier(T).\na :- level(«glod¦gold»)."),
    ("not-a-member", 'charge(«"credit crad"¦"credit card"», 2).\na :- pay(P), charge(P,_).'),
    ("unread", "refused :- late. «refusd¦refused» :- heavy. a :- not refused."),
    ("unread", "refused(1). { «refuesd¦refused»(2) }. a :- refused(_)."),
    ("unread", "approved :- late. «aproved¦approved» :- heavy."),
    ("unread", "limit(basic, 500). limit(gold, «2,500¦2500»). a :- limit(_,_)."),
    ("sum-key", "a :- #sum { A«¦,Row» : items(«_¦Row»,_,A,_) } > 1."),
    ("sum-key", "a :- #sum+ { A«¦,Row» : items_amount(«_¦Row»,A) } > 1."),
    ("sum-key", "a :- #sum { A,K«¦,R» : items_amount(R,A), items_kind(R,K) } > 1."),
    ("sum-key", "ok(meal). a :- #sum { (A + T),K«¦,R» : items(R,K,A,T), ok(K) } > 1."),
    ("sum-key", "a :- #sum { X«¦,R» : items(R,_,A,T), X = A + T } > 1."),
    ("sum-key", "a :- #sum { 25«¦,Row» : items(«_¦Row»,meal,_,_) } > 1."),
    ("sum-key", "due(R,A * 2) :- items_amount(R,A). a :- #sum { A«¦,Key» : due(«_¦Key»,A) } > 1."),
    ("sum-key", "price(wifi,5). price(meal,5). a :- #sum { P«¦,E» : extras(E), price(E,P) } > 1."),
    ("sum-key", "price(meal,5). price(taxi,7). a :- #sum { P«¦,R» : items_kind(R,K), price(K,P) } > 1."),
    ("sum-key", "got(wage,N) :- n(N). got(tip,M) :- m(M). a :- #sum { A«¦,K» : got(K,A) } > 1."),
    (
        "sum-key",
        "c(R,net,A) :- items_amount(R,A). c(R,vat,A) :- items_tax(R,A). "
        "a :- #sum { A,R«¦,K» : c(R,K,A) } > 1.",
    ),
    ("sum-key", "{ pick(R) : items_row(R) }. #maximize { A«¦,R» : pick(R), items_amount(R,A) }."),
    ("sum-key", "{ pick(1..3) }. :~ pick(X). [1@2«¦,X»]"),
    ("sum-key", "#sum { A«¦,R» : pick(R) : items_amount(R,A) } 9."),
    ("sum-key", "a :- #sum { N : n(N); M«¦,m» : m(M) } > 1."),
    ("sum-key", "a :- #sum { 10 : late; 10«¦,heavy» : heavy } > 1."),
    ("sum-key", "a :- #sum { 10 : extras(wifi); 10«¦,meal» : extras(meal) } > 1."),
    ("sum-key", "x(N) :- n(N), N > 0. y(M) :- m(M), M > 0. a :- #sum { A : x(A); A«¦,y» : y(A) } > 1."),
    ("sum-key", "a :- #sum { A,R : items(R,_,A,_); T,R«¦,part_2» : items(R,_,_,T) } > 1."),
    ("sum-key", "a :- #sum { A,R : items_amount(R,A); A,R«¦,rates_rate» : rates_rate(R,A) } > 1."),
    ("sum-key", "{ c(x; y) }. :~ c(x). [1]\n:~ c(y). [1«¦,y»]"),
    ("sum-key", "{ b; c }. :- not b, not c. :~ b. [1]\n:~ c. [1«¦,c»]"),
    (
        "sum-key",
        "x(R) :- items(R,meal,_,_). y(R) :- items_tax(R,T), T > 1. :~ x(R). [1,R]\n:~ y(R). [1,R«¦,y»]",
    ),
    ("sum-key", ":~ late. [5]\n:~ heavy. [5«¦,heavy»]"),
]


@pytest.mark.parametrize(("code", "text"), SAFE + UNSAFE)
def test_a_slip_is_refused_with_the_edit_that_mends_it(code, text):
    wrong, right = sides(text)
    (found,) = errors(DECLARED + wrong)
    assert (found.code, found.fix.is_safe) == (code, (code, text) in SAFE)
    assert mended(DECLARED + wrong, found.fix) == DECLARED + right
    assert read(DECLARED + right).warnings == ()
    if code != "domain":
        line = min(span.line for span, _ in found.fix.edits)
        assert (DECLARED + right).split("\n")[line - 1] in found.advice


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a :- cost(C), usd(U), C < U.", "EUR and USD are compared"),
        ("a :- cost(C), usd(C).", "USD and EUR are compared"),
        ("p(C - U) :- cost(C), usd(U).", "EUR and USD are added"),
        ("p(@max(C, U)) :- cost(C), usd(U).", "EUR and USD are compared"),
        ("p(0). p(@round(U + 1, 2)) :- usd(U). a :- p(X), cost(C), C < X.", "EUR and USD"),
        ("a :- #sum { C,c : cost(C); U,u : usd(U) } > 1.", "EUR and USD are added"),
        ("a :- cost(C), #max { U : usd(U) } > C.", "USD and EUR are compared"),
        ("fee(U) :- usd(U).", "EUR and USD"),
        ("a :- day(D), day(E), D > E - D.", "is a date"),
        ("%@ input t: table(x: optional date)\na :- t(_,D), D > 2020.", "2020-01-01"),
        ("%@ input t: table(c: optional string)\na :- t(_,ir).", 'write `"ir"`'),
        ('%@ input t: table(c: optional string)\nno("kp"; ir). a :- t_c(_,C), no(C).', 'write `"ir"`'),
        ("a :- day(D), @year(D) = D.", "a date"),
        ("a :- day(D), at(T), #min { D; T } > 0.", "an instant"),
        ("a :- day(D), D > 1/2/2026.", "write `2026-02-01` or `2026-01-02`"),
        ("a :- day(D), @hour(D) > 1.", "a date has no time of day"),
        ("rate_a(1). rate_b(2). a :- rate_a(_).", "help: read it in a rule"),
        ("fee((N + 29) / 30 * C) :- n(N), cost(C).", "help: this rounds up"),
        ("fee((N + M - 1) / M * C) :- n(N), m(M), cost(C).", "help: this rounds up"),
        ("a :- cost(50..150).", "a range holds only whole numbers"),
        ("p(1). p(1,2). a :- p(_).", "nothing reads `p` with 2 arguments"),
        ("p(@ceil(N / M)) :- n(N), m(M).", "`p(@ceil(1.0 * N / M)) :- n(N), m(M).`"),
        ("p(@ceil(N / 60)) :- n(N).", "`p(@ceil(N / 60.0)) :- n(N).`"),
        ("%@ domain d\n:- late, approved.", "it reads the output `approved`"),
        ("h :- fee(F), F > 1.\n%@ domain d\n:- h.", "it reads the output `fee`"),
        ("a :- not code(_).", "`%@ input code: optional string`"),
        ("a :- #count { R : items_row(R), not tier(_) } > 0.", "`not tier(_)` can never hold"),
        ("has_code :- code(_). a :- not has_code.", "`not has_code` can never hold"),
    ],
)
def test_refusals_in_words(text, words):
    assert words in str(errors(DECLARED + text)[0])


@pytest.mark.parametrize(
    "text",
    [
        "a :- cost(C), usd(U), C * 1.08 < U, C < U / 2, C / C < U.",
        "a :- day(D), at(T), D * 86400 + 60 < T, D - D < 5, D \\ 7 = 3, @year(D) > 2020.",
        'a :- day(D), code(C), D > @date("2026-01-01"), D < @date(C), D < @date(2026, 1, 1) + 3.',
        "a :- at(T), at(U), (T - U) / 86400 > 3, T / 60 > 1, @local_date(T) > 2026-01-01.",
        "fee(C * N / 12) :- cost(C), n(N). p(N / 2 + 1) :- n(N). q(100 / 4 * C) :- cost(C).",
        "p(@add_months(D, N / 2)) :- day(D), n(N). q(@trunc(X) * 0.5) :- n(N), X = N / 2.",
        "limit(gold, none). limit(basic, 5). a :- tier(T), limit(T,L), L != none, cost(C), C > L.",
        "limit(gold, #sup). limit(basic, 5). a :- tier(T), limit(T,L), cost(C), C > L.",
        'set(home, "DE"). set(most, 5). a :- set(home, H), code(H), set(most, L), n(N), N < L.',
        'set(home, "DE"). set(most, 5). cap(most). a :- cap(K), set(K, L), n(N), N < L.',
        'bad("x"; gold). a :- code(C), bad(C). b :- tier(T), bad(T).',
        "limit(gold, 1). limit(platinum, 2). a :- tier(T), limit(T,_).",
        "unused(1). line_11. line_12. a :- line_12. fed. b :- fee(_).",
        "refused. refuse. a :- refused. #show refuse/0.",
        "limit(1). limit(1,2). a :- limit(_). #show X : limit(X,_).",
        "p :- late. -p :- heavy. a :- p. -approved :- late.",
        'a :- not extras(_), not items(_,_,_,_), not code("x"), not fee(_).',
        "%@ domain d\n:- late,\n\n  heavy.\n%*\n\n*%\n:- n(1).\n\nh :- late.",
        "a :- #sum { A,R : items_amount(R,A) } > 1, #sum { A : items(1,_,A,_) } > 1, #sum { N : n(N) } > 1.",
        "p(R,S) :- items_row(R), S = #sum { A : items_amount(R,A) }.",
        "price(wifi,5). price(meal,5). a :- #sum { P,E : extras(E), price(E,P) } > 1.",
        "price(gold,5). price(basic,5). a :- #sum { P : tier(T), price(T,P) } > 1.",
        "a :- #sum { A,K : items(_,K,A,_) } > 1.\n:- items_kind(R,K), items_kind(S,K), R < S.",
        "c(1..2,1..2,5). 1 { to(T,1..2) } 1 :- T = 1..2. #minimize { C,T : to(T,W), c(T,W,C) }.",
        "c(1..2,1..2,5). { to(1..2,1..2) }. :- T = 1..2, #count { W : to(T,W) } != 1. "
        ":~ to(T,W), c(T,W,C). [C,T]",
        "sum(K,S) :- items_kind(_,K), S = #sum { A,R : items(R,K,A,_) }. a :- #sum { S,K : sum(K,S) } > 1.",
        "c(low,N) :- n(N), N < 5. c(high,N) :- n(N), N >= 5. a :- #sum { A : c(_,A) } > 1.",
        "a :- #sum { 10 : late; 20 : heavy; 10 : not late; 0 : heavy; 0 : late } > 1.",
        "a :- #sum { 10 : tier(gold); 10 : tier(basic) } > 1, #sum { 10 : extras(wifi;meal) } > 1.",
        "a :- #sum { 10,fine : late; 10,fine : heavy; 50,meals : items(_,meal,_,_) } > 1.",
        "a :- #sum { A,R : items(R,meal,A,_); A,R : items(R,_,A,_), late } > 1.",
        "a :- #sum { N : n(N); -M : m(M) } > 1, #sum { 1,R : items_row(R); 1,E : extras(E) } > 1.",
        "a :- #count { K : items_kind(_,K) } > 1, #max { A : items_amount(_,A) } > 1.",
        "1 { b; c } 1. :~ b. [1]\n:~ c. [1]",
        "b :- not c. c :- not b. :~ b. [1]\n:~ c. [1]",
        ":- late, heavy. a :- #sum { 10 : late; 10 : heavy } > 1.",
        "%@ input x: optional int\na :- #sum { X : x(X); 10 : not x(_) } > 1.",
        "%@ input t: table(x: optional date, c: optional string)\n"
        'no(null; "x"). a :- t(_,D,C), D != null, D > 2026-01-01, no(C). b :- t(_,null,_), not t_x(1,_).',
        "%@ input x: int 0..9\n%@ input y: int 0..9\na :- #sum { X : x(X); Y + 10 : y(Y) } > 1.",
        "a :- n(N), m(M), N / M * M = N, N * 100 / M > 40, N = 1..9, N & 4 = 0, N ^ M > 0.",
        "a :- day(D), at(T), D * 86400 - T > 0, 2 * D - D > 0, @hour(T) < 24.",
        "tax((N * 29 + 500) / 1000) :- n(N). a :- tax(T), T * 2 > 9.",
        "slot(day(1..3)). a :- slot(S), slot(U), S < U, S = day(X), X > 1.",
        "a :- extras(E), extras(F), E < F. p(Gold) :- tier(Gold).",
        ":~ late. [5@1]\n:~ heavy. [5@2]",
    ],
)
def test_near_misses_load_without_a_word(text):
    assert read(DECLARED + text).warnings == ()


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("truncation", "a :- n(N), N / 7 * 5 > 20."),
        ("truncation", "share(N / M) :- n(N), m(M). a :- share(S), S * 100 > 43."),
        ("bitwise", "a :- n(N), N > 10^3."),
        ("member-order", "a :- tier(T), T >= gold."),
        ("out-of-range", "a :- day(D), W = @weekday(D), W = 0."),
        ("type", "a :- n(N), day(D), N - D > 17."),
        ("type", "a :- n(N), m(M), X = min(N,5), Y = min(M,9), X < Y."),
        ("unread", "feb(1) :- late."),
        ("full-stop", "b :- late. a :- heavy. not b."),
        ("full-stop", "b :- late.\na :- heavy.\n    b."),
        ("unmatched", "why(hours) :- late. a :- not why(hurs)."),
        ("unmatched", 'why(hours) :- late. why(rank) :- heavy. a :- why("rank").'),
        ("unmatched", "zone(1, near). zone(2, naer). a :- zone(_, near)."),
        ("unmatched", "zone(1, near). zone(2, naer). price(near, 5). p(P) :- zone(_, Z), price(Z, P)."),
        ("type", 'rate(1, 5). rate(2, "7"). on(1). p(R * 2) :- on(K), rate(K, R).'),
        ("sum-key", "price(meal,5). a :- #sum { P,K : items_kind(_,K), price(K,P) } > 1."),
        ("sum-key", "a :- #sum { P,R : items_kind(R,K), rates(_,K,P) } > 1."),
    ],
)
def test_what_is_not_certain_is_a_warning(code, text):
    assert {found.code for found in read(DECLARED + text).warnings} == {code}


def test_a_file_with_no_annotation_gets_none_of_these():
    text = (
        "r(1,5). r(2,5). refused. refusd. a :- refused, #sum { A : r(_,A) } > 1. p(@ceil(1 / 2)). b :- 1 < c."
    )
    assert read(text).warnings == ()


@pytest.mark.parametrize("zone", ["", 'timezone "UTC"', 'timezone "Etc/UTC"'])
def test_days_of_utc_are_right_where_the_policy_has_no_other_zone(zone):
    text = (
        f"%@ policy p {zone}\n%@ input at: datetime\n%@ input day: date\na :- at(T), day(D), T / 86400 > D."
    )
    assert read(text).warnings == ()


def test_counting_from_1970_keeps_the_day_of_utc():
    policy = Policy.parse(DECLARED + f"approved :- at(T), day(D), (T - {EPOCH}) / 86400 = D.")
    assert policy.verdict("approved", {"at": "2026-03-02T00:30:00+01:00", "day": "2026-03-01"}) == "valid"


def test_a_slip_in_an_included_file_names_both_places(tmp_path):
    (tmp_path / "rates.lp").write_text("limit(basic, 5).\nlimit(glod, 9).\nspare(1).\n")
    (tmp_path / "main.lp").write_text(
        '%@ input tier: enum(gold, basic)\n#include "rates.lp".\na :- tier(T), limit(T,_).'
    )
    with pytest.raises(PolicyError) as refusal:
        Policy.load(tmp_path / "main.lp")
    (found,) = refusal.value.diagnostics
    assert found.span.file.endswith("rates.lp") and found.span.line == 2
    assert found.message.endswith("main.lp:3")


@pytest.mark.parametrize(
    ("name", "slip"),
    [
        *((name, True) for name in ("gld", "golds", "bold", "glod", "ogld", "godl", "gold2")),
        *((name, False) for name in ("gold", "go", "dolg", "bolt", "golden")),
    ],
)
def test_one_slip(name, slip):
    assert is_slip(name, "gold") == slip == bool(Spellings(["gold"]).near(name))


def test_a_key_that_no_row_number_can_be_is_one_of_its_own():
    text = "%@ input rows: table(a: int)\n%@ input flag: bool\n%@ output ok: bool\n"
    rule = "ok :- #sum {{ A,R : rows(R,A); 5,{} : flag }} < 9."
    assert Policy.parse(text + rule.format(0)).verdict("ok", {"rows": [{"a": 5}], "flag": True}) == "invalid"
    with pytest.raises(PolicyError, match="count once"):
        Policy.parse(text + rule.format(1))
