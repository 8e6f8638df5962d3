"""Random facts, `given` and claims for a generated policy, balanced over the verdicts."""

from tests.oracle import claims
from tests.oracle.dates import FIRST_INPUT
from tests.oracle.spec import Query

_TARGETS = ["valid"] * 3 + ["invalid"] * 3 + ["open"] * 5 + ["inconsistent", "error"]


def random_query(rng, oracle, tries=4):
    """One in five asks `decide`. Otherwise a few are drawn, in the hope of a verdict picked at random."""
    if rng.random() < 0.2:
        return Query(random_facts(rng, oracle), _given(rng, oracle))
    target = rng.choice(_TARGETS)
    for _ in range(tries):
        query = Query(random_facts(rng, oracle), _given(rng, oracle), _claim(rng, oracle))
        if tries == 1 or oracle.verdict(query) == target:
            break
    return query


def random_facts(rng, oracle):
    spec = oracle.spec
    facts = oracle.assignment(rng)
    withheld = rng.choice([0, 0.2, 0.4, 0.7])
    for cell in spec.cells(facts):
        if cell != spec.table and rng.random() < withheld:
            facts = spec.without(facts, cell)
    if spec.table and spec.inputs[spec.table].low is None and rng.random() < 0.12:
        del facts[spec.table]
    return facts


def _leaf(rng, oracle, names, partners):
    spec = oracle.spec
    name = rng.choice(names)
    partners = [] if name in spec.unrelated else [other for other in partners if other not in spec.unrelated]
    return claims.random_leaf(rng, name, spec.types, oracle.samples(name), name in spec.outputs, partners)


def _plain_inputs(spec):
    return [name for name in spec.inputs if name != spec.table]


def _claim(rng, oracle):
    inputs, outputs = _plain_inputs(oracle.spec), list(oracle.spec.outputs)

    def leaf():
        return _leaf(rng, oracle, inputs if inputs and rng.random() < 0.12 else outputs, inputs + outputs)

    return claims.combine(rng, leaf, rng.choice([0, 0, 0, 1, 1, 2]))


def _given(rng, oracle):
    inputs = _plain_inputs(oracle.spec)
    given = None
    if inputs and rng.random() < 0.25:
        given = claims.combine(rng, lambda: _leaf(rng, oracle, inputs, inputs), rng.choice([0, 0, 1]))
    for name, kind in oracle.spec.inputs.items():
        # Where the type allows more, `given` keeps an input to the values that brute force tries.
        if kind.listed:
            window = claims.among(name, kind, kind.tried)
        elif kind.kind == "date" and kind.low not in (None, FIRST_INPUT):
            window = claims.compare(name, kind, ">=", kind.low) & claims.compare(name, kind, "<=", kind.high)
        else:
            continue
        given = given & window if given else window
    return given
