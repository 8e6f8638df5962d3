"""Four classic search problems, each as a plain clingo program and as a policy whose instance is an input."""

import random
from typing import NamedTuple


class Puzzle(NamedTuple):
    plain: str  # the rules, with the instance as facts
    policy: str
    facts: dict


def _on_graph(nodes, edges, output, rules):
    listed = "".join(f"edge({a},{b}).\n" for a, b in edges)
    name, _, columns = output.partition("(")
    policy = f"""\
%@ input nodes: int 1..
%@ input link: table(a: int, b: int)
%@ output {name}: table({columns}
node(1..N) :- nodes(N).
edge(A,B) :- link(_,A,B).
{rules}"""
    facts = {"nodes": nodes, "link": [{"a": a, "b": b} for a, b in edges]}
    return Puzzle(f"node(1..{nodes}).\n{listed}{rules}#show {name}/2.\n", policy, facts)


def colouring(nodes):
    rng = random.Random(nodes)
    edges = sorted({tuple(rng.sample(range(1, nodes + 1), 2)) for _ in range(3 * nodes)})
    rules = """\
colour(red; green; blue; yellow; white).
1 { paint(N,C) : colour(C) } 1 :- node(N).
:- edge(A,B), paint(A,C), paint(B,C).
"""
    return _on_graph(nodes, edges, "paint(node: int, colour: enum(red, green, blue, yellow, white))", rules)


def queens(size):
    rules = """\
1 { queen(R,1..N) } 1 :- size(N), R = 1..N.
:- queen(R1,C), queen(R2,C), R1 < R2.
:- queen(R1,C1), queen(R2,C2), R1 < R2, R2 - R1 = |C2 - C1|.
"""
    policy = f"%@ input size: int 1..\n%@ output queen: table(row: int, column: int)\n{rules}"
    return Puzzle(f"size({size}).\n{rules}#show queen/2.\n", policy, {"size": size})


def hamiltonian(nodes):
    """A hidden cycle through all nodes, and one more edge from every other node."""
    rng = random.Random(nodes)
    order = rng.sample(range(1, nodes + 1), nodes)
    edges = set(zip(order, order[1:] + order[:1], strict=True))
    edges |= {(a, b) for a in order[::2] if (b := rng.randint(1, nodes)) != a}
    rules = """\
1 { tour(A,B) : edge(A,B) } 1 :- node(A).
1 { tour(A,B) : edge(A,B) } 1 :- node(B).
reached(B) :- tour(1,B).
reached(B) :- reached(A), tour(A,B).
:- node(N), not reached(N).
"""
    return _on_graph(nodes, sorted(edges), "tour(a: int, b: int)", rules)


def closure(nodes):
    """Of a chain, so that it has `nodes * (nodes - 1) / 2` pairs."""
    rules = """\
path(A,B) :- edge(A,B).
path(A,C) :- path(A,B), edge(B,C).
below(A,N) :- node(A), N = #count { B : path(A,B) }.
"""
    return _on_graph(nodes, [(n, n + 1) for n in range(1, nodes)], "below(node: int, count: int)", rules)


PUZZLES = {
    "colouring, 10,000 nodes": lambda: colouring(10_000),
    "queens, 40": lambda: queens(40),
    "Hamiltonian cycle, 5,000 nodes": lambda: hamiltonian(5_000),
    "closure, 1,200 nodes": lambda: closure(1_200),
}
