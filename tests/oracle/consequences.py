"""What stock clingo makes of a program without annotations."""

from itertools import islice
from pathlib import Path

from clingo import MessageCode, SymbolType

from tests.oracle import stock

_MOST_ATOMS, _MOST_ANSWER_SETS = 250, 100


def tricky_programs():
    return Path(__file__).with_name("tricky.lp").read_text(encoding="utf-8").split("\n\n")[1:]


def worlds_of(program):
    """Each answer set, as a set of (name, arguments); None if the program is unfit for comparison."""
    messages = []
    try:
        control = stock.ground(program, messages)
    except RuntimeError:
        return None
    if MessageCode.OperationUndefined in messages or len(control.symbolic_atoms) > _MOST_ATOMS:
        return None
    found = list(islice(stock.answer_sets(control), _MOST_ANSWER_SETS + 1))
    if len(found) > _MOST_ANSWER_SETS:
        return None
    atoms = {symbol: _atom(symbol) for symbol in set().union(*found)}
    return [frozenset(map(atoms.get, symbols)) for symbols in found]


def _atom(symbol):
    args = tuple(arg.number if arg.type == SymbolType.Number else str(arg) for arg in symbol.arguments)
    return ("-" if symbol.negative else "") + symbol.name, args


def reported_atoms(outputs, key):
    """The atoms that `decide` lists, as "certain" or as "possible"."""
    atoms = set()
    for name, entry in outputs.items():
        if entry["settled"]:
            listed = entry["value"]
        elif "certain" in entry:
            listed = entry[key]
        else:
            listed = all(entry["possible"]) if key == "certain" else any(entry["possible"])
        atoms |= {(name, tuple(args)) for args in ([()] * listed if isinstance(listed, bool) else listed)}
    return atoms
