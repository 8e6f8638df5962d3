"""When decimals give the same verdicts as reals.

Suppose that each comparison reads one real, or the difference of two, against multiples of some unit. Then
all that matters of n reals is their whole numbers of units and the order of their remainders. Decimals that
cut the unit into more than n steps can show every such order, so no case is lost. A claim compares a name
with a value or with another name, and so is of that form too.
"""

from __future__ import annotations

from collections.abc import Container

from asp_policy._bedrock.logic import Polynomial

USUAL_PLACES = 6
MAX_PLACES = 30
_MAX_UNIT_PLACES = 20


def unit_places(polynomial: Polynomial, reals: Container[str]) -> int | None:
    """The decimal places of the unit that a comparison with zero needs, or None if no unit will do."""
    terms = [(factors, weight) for factors, weight in polynomial.terms if any(f in reals for f in factors)]
    if not terms:
        return 0
    if len(terms) > 2 or any(len(factors) > 1 for factors, _ in terms):
        return None
    if len(terms) == 2 and terms[0][1] != -terms[1][1]:
        return None
    steps = Polynomial.of((factors, weight / terms[0][1]) for factors, weight in polynomial.terms).denominator
    return next((places for places in range(_MAX_UNIT_PLACES + 1) if 10**places % steps == 0), None)


def spare_places(reals: int) -> int:
    """How many places below the unit's keep that many remainders apart."""
    return len(str(reals))
