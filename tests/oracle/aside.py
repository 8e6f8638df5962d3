"""Sets rules aside with stock clingo, under the narrowest and the widest reading of what that frees.

Narrowest: the instances that stock grounding keeps, and one arbitrary number at a time for each statement.
Widest: any atoms of the head's shape.
Cited rules must suffice under the first, and be needed under the second.
"""

from dataclasses import replace
from functools import cached_property
from itertools import count
from types import SimpleNamespace

import clingo

from tests.oracle import stock
from tests.oracle.claims import Compare, Has, Join, Valued
from tests.oracle.spec import conjoin
from tests.oracle.values import NUMERIC

_NUMBERS = {"number", "date"}


class SetAside:
    def __init__(self, spec, known=None):
        """Grounding sees the `known` inputs as facts, and so discards more instances."""
        self.spec = spec
        self._known = known or {}
        self._base = "\n".join([stock.any_inputs(spec), stock.program(spec, []), *_faultless(spec)])

    def narrowly_refuted(self, kept, query, verdict):
        """Whether, with only these rules in force, some world contradicts the verdict."""
        switches = [(f"_aside({rule.name})", rule.name not in kept) for rule in self.spec.rules]
        return self._narrow.has_world(query, verdict, switches)

    def widely_refuted(self, kept, query, verdict):
        if self.narrowly_refuted(kept, query, verdict):
            return True
        widths = range(max(map(len, self.spec.windows.values())))
        return any(_Search(self.spec, self._wide(kept, width)).has_world(query, verdict) for width in widths)

    def _wide(self, kept, width):
        spec = self.spec
        lines = [self._base, stock.program(spec, [rule for rule in spec.rules if rule.name in kept])]
        for sort, windows in spec.windows.items():
            lines.append(f"_any({sort},({';'.join(map(str, windows[: width + 1][-1]))})).")
        for rule, _, atom in self._heads():
            if rule.name not in kept:
                places = list(enumerate(zip(atom.args, atom.sorts, strict=True)))
                args = tuple(f"V{place}" if sort else arg for place, (arg, sort) in places)
                ranges = [f"_any({sort},V{place})" for place, (_, sort) in places if sort]
                lines.append(f"{{ {replace(atom, args=args)} }} :- {conjoin('#true', *ranges)}.")
        return "\n".join(lines)

    def _heads(self):
        for rule in self.spec.rules:
            for statement in rule.statements:
                for atom in statement.atoms:
                    yield rule, statement, atom

    @cached_property
    def _narrow(self):
        lines = [self._base]
        for rule in self.spec.rules:
            lines.append(f"{{ _aside({rule.name}) }}.")
            for statement in rule.statements:
                if not statement.cost:
                    lines.append(
                        f"{statement.head} :- {conjoin(f'not _aside({rule.name})', statement.body)}."
                    )
                if statement.fault:
                    lines.append(f":- not _aside({rule.name}), {statement.fault}.")
        instances = self._instances()
        for index, (rule, statement, atom) in enumerate(self._heads()):
            aside = f"_aside({rule.name})"
            if not any(atom.sorts):
                lines.append(f"{{ {atom} }} :- {aside}.")
                continue
            lines.append(f"{{ _free({index}) }}.")
            lines.append(
                f"{{ {atom} }} :- {conjoin(aside, f'not _free({index})', atom.condition, statement.body)}."
            )
            lines.append(self._free(atom, instances[index], f"{aside}, _free({index})", statement))
        return _Search(self.spec, "\n".join(lines))

    def _instances(self):
        """For each head, the arguments of its instances that stock clingo grounds."""
        inputs = self.spec.inputs
        known = SimpleNamespace(inputs={name: inputs[name] for name in self._known})
        others = SimpleNamespace(inputs={name: inputs[name] for name in inputs if name not in self._known})
        lines = [stock.any_inputs(others), stock.fixed_inputs(known, self._known)]
        lines.append(stock.program(self.spec, self.spec.rules))
        found = []
        for _, statement, atom in self._heads():
            if any(atom.sorts):
                lines.append(f"{{ _may({len(found)},{atom}) }} :- {conjoin(atom.condition, statement.body)}.")
            found.append([])
        control = stock.ground("\n".join(lines))
        for entry in control.symbolic_atoms.by_signature("_may", 2):
            index, atom = entry.symbol.arguments
            found[index.number].append(tuple(map(str, atom.arguments)))
        return found

    def _free(self, atom, instances, guard, statement):
        if atom.computed:
            numbers = self.spec.windows[atom.sorts[-1]][0]
            instances = instances + [(*args[:-1], str(number)) for args in instances for number in numbers]
        instances = [args for args in dict.fromkeys(instances) if not {"#inf", "#sup"} & set(args)]
        if self.spec.table and "#" not in statement.body:
            # Which instances there are may depend on the number of rows.
            guard += f", _rows({self.spec.inputs[self.spec.table].high})"
        atoms = "; ".join(str(replace(atom, args=args)) for args in instances)
        return f"{{ {atoms} }} {'1' if _NUMBERS & set(atom.sorts) else ''} :- {guard}."


def _faultless(spec):
    yield ":- _fault(_)."
    for name, kind in spec.outputs.items():
        cells = [cell for _, cell in kind.columns] or [kind] * kind.arity
        atom = f"{name}({','.join(f'V{place}' for place in range(len(cells)))})"
        for place, cell in enumerate(cells):
            if cell.kind in NUMERIC:
                bounded = cell.kind != "date"
                low = f"< {cell.low}" if bounded and cell.low is not None else "= #inf"
                high = f"> {cell.high}" if bounded and cell.high is not None else "= #sup"
                yield f":- {atom}, V{place} {low}. :- {atom}, V{place} {high}."
            elif cell.kind in ("enum", "set"):
                yield f":- {atom}, {', '.join(f'V{place} != {member}' for member in cell.members)}."
        if kind.kind not in ("bool", "set", "table"):
            yield f":- #count {{ V : {name}(V) }} > 1."


class _Search:
    """One grounded program, to which each query adds its own goal."""

    def __init__(self, spec, program):
        self.spec = spec
        self.control = stock.ground(program)
        self.control.configuration.solve.models = 1
        self._ids = count()
        self._goals = {}

    def has_world(self, query, verdict, switches=()):
        key = (tuple(query.facts.items()), query.given, query.claim, verdict)
        if key not in self._goals:
            self._goals[key] = self._add_goal(query, verdict)
        wanted = [*switches, *((goal, goal == self._goals[key]) for goal in self._goals.values())]
        assumptions = [(clingo.parse_term(atom), truth) for atom, truth in wanted]
        return self.control.solve(assumptions).satisfiable

    def _add_goal(self, query, verdict):
        lines = []
        needed = [self._define(query.assumed, lines), *self._facts(query.facts, lines)]
        if verdict != "inconsistent":
            needed.append(("not " if verdict == "valid" else "") + self._define(query.claim.formula, lines))
        goal = f"_goal{next(self._ids)}"
        lines += [f"{{ {goal} }}.", *(f":- {goal}, not {literal}." for literal in needed)]
        self.control.add(goal, [], "\n".join(lines))
        self.control.ground([(goal, [])])
        return goal

    def _facts(self, facts, lines):
        for name, value in facts.items():
            kind = self.spec.inputs[name]
            if kind.kind == "bool":
                yield name if value else f"not {name}"
            elif kind.kind == "set":
                yield from (f"{'' if each in value else 'not '}{name}({each})" for each in kind.members)
            elif kind.kind == "table":
                yield f"_rows({len(value)})"
                for number, row in enumerate(value, 1):
                    cells = zip(kind.columns, row, strict=True)
                    terms = ("_" if part is None else cell.term(part) for (_, cell), part in cells)
                    yield self._name([f"{name}({number},{','.join(terms)})"], lines)
            else:
                yield kind.atoms(name, value)[0]

    def _name(self, bodies, lines):
        atom = f"_part{next(self._ids)}"
        lines += [f"{atom} :- {body}." for body in bodies]
        return atom

    def _define(self, formula, lines):
        if isinstance(formula, Join):
            parts = [self._define(part, lines) for part in formula.parts]
            return self._name([conjoin("#true", *parts)] if formula.every else parts, lines)
        name, kind = formula.name, self.spec.types[formula.name]
        if isinstance(formula, Has):
            atom = name if formula.item is None else f"{name}({kind.term(formula.item)})"
            body = atom if formula.wanted else f"not {atom}"
        elif isinstance(formula, Valued):
            body = f"{name}(_)" if formula.wanted else f"not {name}(_)"
        elif isinstance(formula, Compare):
            body = f"{name}(V), V {formula.op} {kind.term(formula.constant)}"
        else:
            left, right = (f"*{factor}" if kind.kind in NUMERIC else "" for factor in formula.factors)
            body = f"{name}(V), {formula.other}(W), V{left} {formula.op} W{right}"
        return self._name([body], lines)
