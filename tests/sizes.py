"""How large a policy's ground program is."""

from asp_policy._policy import engine_of
from asp_policy._reason.problem import Question


def ground_size(policy):
    """Its nodes and its edges."""
    engine = engine_of(policy)
    circuit = engine.pose(Question(), {}, engine.budget()).grounding.circuit
    return len(circuit.nodes), sum(len(node.children()) for node in circuit.nodes)
