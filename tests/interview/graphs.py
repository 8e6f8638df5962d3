"""Random srg-lang policies, a direct evaluator for any, and the baselines for interviews."""

from functools import cache
from itertools import product
from pathlib import Path

from asp_policy import Policy
from asp_policy._policy import engine_of
from asp_policy._syntax.srg_tree import Reference

REAL = Path(__file__).parents[3] / "shared" / "data" / "srg"
NO_DATA = "the two real srg-lang policies are not beside this checkout"


def random_graph(rng, size, outcomes=3, reuse=0.25):
    """Every predicate is used, and about `reuse` of the operands use a name again."""
    fresh = [f"p{number}" for number in range(size)]
    lines = [f'predicate {name}: "Is {name} so?"' for name in fresh]
    lines += [f'outcome o{number}: "Outcome {number}"' for number in range(outcomes)]
    rng.shuffle(fresh)
    used = []

    def expression(depth):
        if depth == 0 or rng.random() < 0.25:
            if fresh and not (used and rng.random() < reuse):
                used.append(fresh.pop())
                return used[-1]
            return rng.choice(used)
        operator = rng.choice(["all", "all", "any", "any", "none", "not", "atleast", "atmost", "exactly"])
        operands = [expression(depth - 1) for _ in range(1 if operator == "not" else rng.randint(2, 3))]
        count = [str(rng.randint(1, 2))] if operator in ("atleast", "atmost", "exactly") else []
        text = f"{operator}({', '.join(count + operands)})"
        if rng.random() < 0.3:
            used.append(f"d{len(lines)}")
            lines.append(f"define {used[-1]}: {text}")
            return used[-1]
        return text

    paths = 0
    while fresh or paths < outcomes:
        steps = [
            f"{expression(rng.randint(1, 2))} {rng.choice(['=>', '=>', '!=>'])}"
            for _ in range(rng.randint(1, 3))
        ]
        lines.append(f"path w{paths}: {' '.join(steps)} o{paths % outcomes}")
        paths += 1
    return Policy.parse("\n".join(lines), language="srg")


def checklist(rng, size):
    """Many requirements with many ways to meet each, some of them shared, so that an interview is long."""
    names = [f"p{number}" for number in range(size)]
    lines = [f'predicate {name}: "Is {name} so?"' for name in names] + [
        'outcome o0: "Yes"',
        'outcome o1: "No"',
    ]
    ways = [", ".join(names[start : start + 5] + rng.sample(names, 2)) for start in range(0, size, 5)]
    lines.append(f"define met: all({', '.join(f'any({some})' for some in ways)})")
    return Policy.parse("\n".join([*lines, "path yes: met => o0", "path no: met !=> o1"]), language="srg")


def left_to_right(policy, facts):
    """The outcomes reached, and the predicates read by short-circuit evaluation.

    To make it the harder to beat, it skips a path whose outcome has been reached.
    """
    graph, read, reached = engine_of(policy).model.srg, set(), set()

    def value(part):
        if isinstance(part, Reference):
            if part.name in graph.defines:
                return value(graph.defines[part.name].expression)
            read.add(part.name)
            return facts[part.name]
        size, n = len(part.operands), part.count
        test = {
            "all": lambda true: true == size,
            "any": lambda true: true > 0,
            "none": lambda true: true == 0,
            "not": lambda true: true == 0,
            "atleast": lambda true: true >= n,
            "atmost": lambda true: true <= n,
            "exactly": lambda true: true == n,
        }[part.operator]
        true = 0
        for position, operand in enumerate(part.operands):
            if len({test(true + more) for more in range(size - position + 1)}) == 1:
                break
            true += value(operand)
        return test(true)

    for path in graph.paths.values():
        if path.outcome not in reached and all(value(s.expression) == s.expected for s in path.steps):
            reached.add(path.outcome)
    return frozenset(reached), read


def predicates(policy):
    return list(engine_of(policy).model.inputs)


def rows_of(policy):
    """Every assignment with its outcomes. The first predicate changes slowest."""
    names = predicates(policy)
    cases = (dict(zip(names, values, strict=True)) for values in product([False, True], repeat=len(names)))
    return [(facts, left_to_right(policy, facts)[0]) for facts in cases]


def optimum(results, costs=None, chances=None):
    """The least expected cost of learning the result, given the results in the order of `rows_of`."""
    numbers = {}
    table = bytes(numbers.setdefault(result, len(numbers)) for result in results)
    size = len(table).bit_length() - 1

    @cache
    def least(table, left):
        if table.count(table[0]) == len(table):
            return 0
        options = []
        for position, (cost, chance) in enumerate(left):
            run = len(table) >> position + 1
            no, yes = (
                b"".join(table[start : start + run] for start in range(first, len(table), 2 * run))
                for first in (0, run)
            )
            rest = left[:position] + left[position + 1 :]
            if no == yes:
                return least(no, rest)
            options.append((cost, chance, no, yes, rest))
        return min(c + (1 - p) * least(no, rest) + p * least(yes, rest) for c, p, no, yes, rest in options)

    return least(table, tuple(zip(costs or [1] * size, chances or [0.5] * size, strict=True)))


def expected_cost(interview, costs=None, chances=None):
    """Exact: it walks every branch of the interview. By default each costs 1, and is true half the time."""
    questions = interview._next(together=False)
    if not questions:
        return 0
    name = questions[0].name
    total, chance = (costs or {}).get(name, 1), (chances or {}).get(name, 0.5)
    for value, weight in (True, chance), (False, 1 - chance):
        interview.answer(name, value)
        total += weight * expected_cost(interview, costs, chances)
        interview.forget(name)
    return total
