"""A verdict from stock clingo: ground the text, then solve once for the claim and once against it."""

import clingo

VERDICTS = {(True, False): "valid", (False, True): "invalid", (True, True): "open"}


def grounded(program, *options):
    control = clingo.Control(["--warn=none", *options])
    control.add(program)
    control.ground([("base", [])])
    return control


def verdict_in(control, claim):
    atom = control.symbolic_atoms[clingo.Function(claim)]
    if atom is None or atom.literal == 0:
        return VERDICTS[False, control.solve().satisfiable]
    holds, fails = (control.solve([literal]).satisfiable for literal in (atom.literal, -atom.literal))
    return VERDICTS[holds, fails]


def clingo_verdict(program, claim):
    return verdict_in(grounded(program), claim)
