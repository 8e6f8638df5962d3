"""Recomputes a worksheet with stock clingo: each step from its own rule, and all as one answer set."""

import re

import clingo
from clingo import ast

from tests.oracle import stock
from tests.oracle.dates import Functions, to_day

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ANY = re.compile(r'(?<![\w"])_(?![\w"])')


def _for_clingo(atom):
    return _DAY.sub(lambda day: str(to_day(day[0])), atom)


def _rules_in(code):
    statements = []
    ast.parse_string(code, statements.append, logger=lambda *_: None)
    return [statement for statement in statements if statement.ast_type == ast.ASTType.Rule]


def is_fact(code):
    return all(
        not rule.body and rule.head.ast_type == ast.ASTType.Literal and rule.head.sign == ast.Sign.NoSign
        for rule in _rules_in(code)
    )


def _probes(code):
    """Each rule with `_gives(Atom)` or `_allows(Atom)` for a head, so that it cannot feed itself."""
    probes = re.findall(r"#const [^.]*\.", code)
    for rule in (one for pooled in _rules_in(code) for one in pooled.unpool(condition=True)):
        head = rule.head
        if head.ast_type == ast.ASTType.Literal:
            verb, options = "_gives", [(head, [])]
        else:
            elements = [getattr(element, "condition", element) for element in head.elements]
            elements = elements if head.ast_type == ast.ASTType.HeadAggregate else head.elements
            verb, options = "_allows", [(element.literal, element.condition) for element in elements]
        for literal, condition in options:
            if literal.atom.ast_type == ast.ASTType.SymbolicAtom and literal.sign == ast.Sign.NoSign:
                # As a choice, the condition keeps its own variables.
                probe = f"{verb}({literal.atom})"
                probe = probe if verb == "_gives" else f"{{ {probe} : {', '.join(map(str, condition))} }}"
                probes.append(f"{probe} :- {'; '.join(map(str, rule.body)) or '#true'}.")
    return "\n".join(probes)


def _possible(program):
    control = clingo.Control(["0", "--enum-mode=brave", "--opt-mode=ignore"], logger=lambda *_: None)
    control.add("base", [], program)
    control.ground([("base", [])], Functions())
    return list(stock.answer_sets(control))[-1]


def _concludes(code, facts, atom):
    """What the rule does with exactly these facts: a subset of "gives" and "allows"."""
    tests = "".join(f"_does({verb}) :- _{verb}({atom})." for verb in ("gives", "allows"))
    program = "\n".join([_probes(code), *(f"{fact}." for fact in facts), tests, "#show _does/1."])
    return {str(symbol.arguments[0]) for symbol in _possible(program)}


def _could_derive(code, atom):
    """Whether a head of the rule has the atom's predicate, and only variables for arguments or none."""
    name = atom.partition("(")[0]
    arity = len(clingo.parse_term(_ANY.sub("x", atom)).arguments)
    for args in re.findall(rf"_(?:gives|allows)\({re.escape(name)}(?:\(([A-Z][\w,]*)\))?\)", _probes(code)):
        names = list(filter(None, args.split(",")))
        if len(set(names)) == len(names) == arity and all(part[0].isupper() for part in names):
            return True
    return False


def problems(result, program, rules, inputs="", background=""):
    """`rules` maps names to code. `inputs` are the atoms of the case that is shown."""
    steps = [step | {"atom": _for_clingo(step["atom"])} for step in result["steps"]]
    for at, step in enumerate(steps):
        atom = step["atom"]
        if any(not 0 <= other < at for other in step["uses"]):
            yield f"order: {atom} uses a step that is not earlier"
        elif step["rule"] is None:
            stated = _possible(f"{inputs} {background} _is :- {atom}. #show _is/0.")
            if bool(stated) != step["holds"] or step["uses"]:
                yield f"fact: {atom} is not as stated"
        else:
            yield from _ruled(step, [steps[other] for other in step["uses"]], rules[step["rule"]])
    for atom in {step["atom"] for step in steps if step["kind"] in ("failed", "underived")}:
        shown = {step["rule"] for step in steps if step["atom"] == atom}
        is_cut = any(step["loops"] for step in steps)
        if lacking := [n for n, code in rules.items() if n not in shown and _could_derive(code, atom)]:
            yield from [f"absence: {atom} does not say why {lacking} fail"] * (not is_cut)
    claims = [(step["atom"], step["holds"]) for step in steps]
    claims += [(_for_clingo(atom), holds) for step in steps for atom, holds in step["loops"].items()]
    demands = [
        f"_is({at}) :- {atom}. :- {'not ' * holds}_is({at})." for at, (atom, holds) in enumerate(claims)
    ]
    control = stock.ground("\n".join([program, inputs, *demands, ":- _fault(_)."]))
    if next(stock.answer_sets(control), None) is None:
        yield "world: no answer set agrees with all the steps"


def _ruled(step, used, code):
    facts = [other["atom"] for other in used if other["holds"]]
    facts += [_for_clingo(atom) for atom, holds in step["loops"].items() if holds]
    does = _concludes(code, facts, step["atom"])
    if step["holds"] and not does:
        yield f"step: {step['rule']} does not derive {step['atom']} from {facts}"
    elif step["kind"] == "derived" and "gives" not in does and "{" in code.partition(":-")[0]:
        yield f"step: {step['atom']} is only a choice"
    elif not step["holds"] and "gives" in does:
        yield f"step: nothing in {facts} stops {step['rule']} from deriving {step['atom']}"
