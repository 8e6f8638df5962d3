"""Stock clingo, and the programs that give it a generated policy."""

import clingo

from tests.oracle.dates import Functions


def ground(program, messages=None):
    def log(code, text):
        if messages is not None:
            messages.append(code)

    control = clingo.Control(["0", "--opt-mode=ignore"], logger=log, message_limit=2**31 - 1)
    control.add("base", [], program)
    control.ground([("base", [])], Functions())
    return control


def answer_sets(control):
    """Yields the shown symbols of each answer set."""
    with control.solve(yield_=True) as handle:
        for model in handle:
            yield model.symbols(shown=True)


def any_inputs(spec):
    """Choice rules whose answer sets are the assignments to try."""
    lines = []
    for name, kind in spec.inputs.items():
        if kind.kind == "bool":
            lines.append(f"{{ {name} }}.")
        elif kind.kind == "set":
            lines.append(f"{{ {name}({';'.join(kind.members)}) }}.")
        elif kind.kind == "table":
            lines.append(f"1 {{ _rows(0..{kind.high}) }} 1.")
            rows = "; ".join(f"{name}(R,{kind.term(row)})" for row in kind.rows())
            lines.append(f"_row(1..N) :- _rows(N). 1 {{ {rows} }} 1 :- _row(R).")
        else:
            lines.append(f"1 {{ {name}({';'.join(map(kind.term, kind.values()))}) }} 1.")
    return "\n".join(lines)


def fixed_inputs(spec, assignment):
    atoms = (atom for name, kind in spec.inputs.items() for atom in kind.atoms(name, assignment[name]))
    return " ".join(f"{atom}." for atom in atoms)


def program(spec, rules):
    """These rules as written, and `_fault(rule)` wherever clingo would drop an undefined operation."""
    lines = [f"{fact}." for fact in spec.background]
    for rule in rules:
        for statement in rule.statements:
            lines.append(str(statement))
            if statement.fault:
                lines.append(f"_fault({rule.name}) :- {statement.fault}.")
    return "\n".join(lines)
