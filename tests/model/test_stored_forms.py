"""Whatever compares or digests statements tells an exact division from one that truncates."""

import pytest

from asp_policy._model.rewriting import normal_form
from asp_policy._review.questions import Binder, assumption_question
from tests.model.policy_support import read


def binding(model):
    return Binder(model, ()).about(assumption_question(model.rules[0]))


@pytest.mark.parametrize("code", ["ok :- n(N), N / 60{} > 2.", "ok :- n(N), per(P), N / P > 2. per(60{})."])
def test_exact_and_truncating_division_differ(code):
    header = "%@ input n: int\n%@ output ok: bool\n%@ assume a\n"
    whole, exact, longer = (read(header + code.format(places)) for places in ("", ".0", ".00"))
    assert binding(whole) != binding(exact) == binding(longer)
    assert normal_form(whole.statements[0]) != normal_form(exact.statements[0])


def test_a_stored_binding_goes_on_matching():
    model = read(
        "%@ input day: date\n%@ input at: datetime\n%@ input to: datetime ..2030-01-01T00:00:00Z\n"
        "%@ input rows: table(n: int 0.., kind: enum(a, b))\n%@ output ok: bool\n"
        '%@ assume a "Text."\nok :- day(D), D > @date("2026-01-31"), at(T), to(T), rows(_, N, a), N / 2 > -1.'
    )
    assert binding(model) == "00b0525462c47151600681f5"


def test_fractional_bounds_are_bound():
    models = (read(f"%@ input x: number 0..{top}\n%@ assume a\np :- x(_).") for top in ("0.5", "0.25"))
    assert len(set(map(binding, models))) == 2
