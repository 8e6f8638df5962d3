"""GoRules ZEN and Cedar, each loaded once and called in the fastest way that its documentation gives."""

from operator import itemgetter

import pytest

from bench.workload import AMOUNTS, BOOLEANS, refusals

_SUBJECT = {name: {"type": name.title(), "id": "any"} for name in ("principal", "action", "resource")}


def installed(module, package):
    return pytest.importorskip(module, reason=f"{package} is not installed; the `bench` extra has it")


def zen(expression):
    """One compiled expression, with no decision graph around it."""
    return installed("zen", "zen-engine").compile_expression(expression).evaluate


def cedar(text):
    """Policies and entities are parsed once, and there is no schema to check. The facts are the context."""
    cedarpy = installed("cedarpy", "cedarpy")
    policies, entities = cedarpy.PolicySet.from_str(text), cedarpy.Entities.from_json_str("[]")
    return lambda facts: cedarpy.is_authorized(_SUBJECT | {"context": facts}, policies, entities).allowed


def _conditions(count, fact, conjunction, negation):
    """When each refusal applies. The order is that of the compiled path: flags, amounts, the exception."""
    for refusal in refusals(count):
        tests = [("" if value else negation) + fact(name) for name, value in refusal.flags]
        tests += [f"{fact(name)} > {floor}" for name, floor in refusal.floors]
        excused = f"{fact(refusal.waiver)}{conjunction}{fact(refusal.cap[0])} <= {refusal.cap[1]}"
        yield f"({conjunction.join(tests)}{conjunction}{negation}({excused}))"


def zen_workload(count):
    return zen(f"not ({' or '.join(_conditions(count, str, ' and ', 'not '))})")


def python_workloads(count):
    """The floor: the rules as one Python expression, with no check on the facts."""
    direct, named = (
        f"not ({' or '.join(_conditions(count, fact, ' and ', 'not '))})" for fact in ("f[{!r}]".format, str)
    )
    names = BOOLEANS + AMOUNTS
    function, values = eval(f"lambda {', '.join(names)}: {named}"), itemgetter(*names)
    return {
        "plain Python: reading the dict": eval(f"lambda f: {direct}"),
        "plain Python: local variables": lambda facts: function(*values(facts)),
    }


def cedar_workloads(count):
    """Cedar runs every policy, but stops early within one. So the rules are tried in both forms."""
    conditions = list(_conditions(count, "context.{}".format, " && ", "!"))
    scope = "(principal, action, resource)"
    forbids = [f"forbid {scope} when {{ {condition} }};" for condition in conditions]
    return {
        "Cedar: a policy for each rule": cedar("\n".join([f"permit {scope};", *forbids])),
        "Cedar: one policy": cedar(f"permit {scope} unless {{ {_any(conditions)} }};"),
    }


def _any(conditions):
    """Bracketed in tens, since a long chain of `||` recurses once for each."""
    if len(conditions) <= 10:
        return f"({' || '.join(conditions)})"
    step = -(-len(conditions) // 10)
    return _any([_any(conditions[at : at + step]) for at in range(0, len(conditions), step)])
