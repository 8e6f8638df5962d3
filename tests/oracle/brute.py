"""Every answer set of a small policy on every assignment, and the verdicts that follow by definition.

Each answer set, and each completion that has none, is one bit. A set of them is an int.
"""

from collections import defaultdict
from functools import reduce
from math import prod
from operator import and_, or_

from clingo import SymbolType

from tests.oracle import stock
from tests.oracle.claims import Join, Relate
from tests.oracle.spec import Outcome
from tests.oracle.values import NUMERIC


def _plain(symbol):
    if symbol.type == SymbolType.Number:
        return symbol.number
    if symbol.type == SymbolType.String:
        return symbol.string
    text = str(symbol)
    return {"true": True, "false": False}.get(text, text)


class BruteForce:
    def __init__(self, spec):
        self.spec = spec
        self._decoded = {}
        self._outcomes = {}
        self.columns = defaultdict(lambda: defaultdict(int))  # name -> value -> where it has that value
        self.blamed = defaultdict(int)  # a rule's or an output's name -> where it is at fault
        self.everything = self.worlds = self.faulty = self.only_worlds = 0
        self._completions = []
        for assignment, found in self._solve_all().items():
            self._record(dict(zip(spec.inputs, assignment, strict=True)), found)

    def _solve_all(self):
        return self._solve(stock.any_inputs(self.spec))

    def _solve(self, inputs):
        """For each assignment within the domain, the outputs and the faults of each answer set."""
        spec = self.spec
        shows = ["#show _fault/1."] + [f"#show {name}/{kind.arity}." for name, kind in spec.outputs.items()]
        shows += [
            f"#show {name}/{kind.arity + (kind.kind == 'table')}." for name, kind in spec.inputs.items()
        ]

        def run(rules):
            control = stock.ground("\n".join([inputs, stock.program(spec, rules), *shows]))
            return map(self._by_name, stock.answer_sets(control))

        domain = [rule for rule in spec.rules if rule.on_inputs]
        found = {self._assignment(atoms): [] for atoms in run(domain)}
        for atoms in run(spec.rules):
            found[self._assignment(atoms)].append(self._outputs(atoms))
        return found

    def _by_name(self, symbols):
        atoms = defaultdict(list)
        for symbol in symbols:
            decoded = self._decoded.get(symbol)
            if decoded is None:
                decoded = self._decoded[symbol] = symbol.name, tuple(map(_plain, symbol.arguments))
            atoms[decoded[0]].append(decoded[1])
        return atoms

    def _assignment(self, atoms):
        values = []
        for name, kind in self.spec.inputs.items():
            if kind.kind == "bool":
                values.append(name in atoms)
            elif kind.kind == "set":
                values.append(frozenset(args[0] for args in atoms[name]))
            elif kind.kind == "table":
                values.append(tuple(args[1:] for args in sorted(atoms[name])))
            else:
                values.append(atoms[name][0][0])
        return tuple(values)

    def _outputs(self, atoms):
        values, faults = [], {args[0] for args in atoms["_fault"]}
        for name, kind in self.spec.outputs.items():
            if kind.kind == "bool":
                values.append(name in atoms)
                continue
            items = atoms[name] if kind.kind == "table" else [args[0] for args in atoms[name]]
            scalar = kind.kind not in ("set", "table")
            if not all(map(kind.admits, items)) or (scalar and len(items) > 1):
                faults.add(name)
            values.append(next(iter(items), None) if scalar else frozenset(items))
        return tuple(values), frozenset(faults)

    def _record(self, assignment, found):
        first = self.everything + 1
        for outputs, faults in dict.fromkeys(found) or [(None, ())]:
            bit = self.everything + 1
            self.everything |= bit
            for name in faults:
                self.blamed[name] |= bit
                self.faulty |= bit
            if outputs is not None and not faults:
                self.worlds |= bit
                self.only_worlds |= bit if len(found) == 1 else 0
                for name, value in zip(self.spec.outputs, outputs, strict=True):
                    self.columns[name][value] |= bit
        completion = self.everything - (first - 1)
        for name, value in self.spec.cells(assignment).items():
            self.columns[name][value] |= completion
        self._completions += [completion] * completion.bit_count()

    def where(self, formula):
        if isinstance(formula, Join):
            parts = map(self.where, formula.parts)
            return reduce(and_, parts, self.everything) if formula.every else reduce(or_, parts, 0)
        column = self.columns[formula.name].items()
        if isinstance(formula, Relate):
            others = self.columns[formula.other].items()
            found = (a & b for left, a in column for right, b in others if formula.test(left, right))
        else:
            found = (where for value, where in column if formula.test(value))
        return reduce(or_, found, 0)

    def scope(self, query):
        known = ((name, value) for name, value in self.spec.cells(query.facts).items() if value is not None)
        return reduce(
            and_, (self.columns[name].get(value, 0) for name, value in known), self.where(query.assumed)
        )

    def verdict(self, query):
        """The verdict, or the status of `decide`, or "error"."""
        scope = self.scope(query)
        if not scope & self.worlds:
            return "error" if scope & self.faulty else "inconsistent"
        if not query.claim:
            return "conditional" if scope & ~self.worlds else "ok"
        good = scope & self.worlds & self.where(query.claim.formula)
        return "valid" if good == scope else "open" if good else "invalid"

    def culprits(self, query):
        """The names of which an error has to mention one."""
        scope = self.scope(query)
        names = {name for name, where in self.blamed.items() if where & scope}
        return names | {
            rule.name
            for rule in self.spec.rules
            if any(atom.name in names for statement in rule.statements for atom in statement.atoms)
        }

    def outcome(self, assignment):
        """Solves afresh with the inputs as plain facts, so it takes values that were never tried too."""
        inputs = stock.fixed_inputs(self.spec, assignment)
        if inputs not in self._outcomes:
            solved = self._solve(inputs)
            found = next(iter(solved.values()), [])
            worlds = [dict(zip(self.spec.outputs, values, strict=True)) for values, bad in found if not bad]
            self._outcomes[inputs] = Outcome(bool(solved), worlds, not found or len(worlds) < len(found))
        return self._outcomes[inputs]

    def one_world_each(self, query):
        unknowns = self.spec.unknowns(query.facts)
        scope = self.scope(query)
        assignments = prod(len(self.spec.type_of(name).values()) for name in unknowns)
        return not scope & ~self.only_worlds and scope.bit_count() == assignments

    def settles(self, query, names, output=None):
        """Whether supplying these unknowns always settles the claim or the output, choices apart."""
        if output:
            values = list(self.columns[output].values())

            def unsettled(scope):
                return sum(1 for where in values if where & scope) > 1
        else:
            good = self.worlds & self.where(query.claim.formula)

            def unsettled(scope):
                return scope & good and scope & ~good

        def settled(scope, rest):
            if not unsettled(scope):
                return True
            if not rest:
                return any(map(unsettled, self._split(scope)))
            return all(settled(scope & where, rest[1:]) for where in self.columns[rest[0]].values())

        names = list(names)
        if self.spec.table in names:
            names += [name for name in self.columns if "[" in name]
            return all(
                settled(self.scope(query) & where, [name for name in names if self._has_cell(name, where)])
                for where in self.columns[self.spec.table].values()
            )
        return settled(self.scope(query), names)

    def _has_cell(self, name, scope):
        return any(where & scope for where in self.columns[name].values())

    def _split(self, scope):
        while scope:
            completion = self._completions[scope.bit_length() - 1]
            yield completion
            scope &= ~completion

    def summary(self, query, name, reported=None):
        """What `decide` should say of an output, but for `missing`, in the rules' units."""
        scope = self.scope(query)
        values = [value for value, where in self.columns[name].items() if where & scope]
        kind = self.spec.outputs[name].kind
        if len(values) == 1:
            return {"value": values[0]}
        if kind in NUMERIC:
            numbers = [value for value in values if value is not None]
            return {"min": min(numbers), "max": max(numbers), "may_be_null": None in values}
        if kind in ("set", "table"):
            return {"certain": reduce(and_, values), "possible": reduce(or_, values)}
        return {"possible": frozenset(values)}

    def samples(self, name):
        """Values, members or rows worth mentioning in a claim."""
        kind = self.spec.types[name]
        if kind.kind == "table":
            rows = sorted({row for table in self.columns[name] for row in table})
            return rows or [tuple((cell.members or (0,))[0] for _, cell in kind.columns)]
        if kind.kind in NUMERIC:
            return sorted(value for value in self.columns[name] if value is not None) or [kind.low or 0]
        return list(kind.members)

    def assignment(self, rng):
        return {name: _draw(rng, kind) for name, kind in self.spec.inputs.items()}


def _draw(rng, kind):
    if kind.kind == "table":
        return tuple(rng.choices(kind.rows(), k=rng.choice([kind.high, rng.randint(0, kind.high)])))
    return rng.choice(kind.values())
