"""The door to the engine. Features see this, the model and the queries, and never a circuit or a solver.

An `Engine` grounds a policy. An `Inquiry` puts one `Question` to it, about one set of facts. `verdict_of`
evaluates an inquiry, and `Worlds` searches it. Any of them may raise `Undecidable`, or a `LimitError`.
"""

from asp_policy._circuit.circuit import Undecidable
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Question
from asp_policy._reason.verdicts import verdict_of
from asp_policy._reason.worlds import Condition, World, Worlds, some_world

__all__ = [
    "Condition", "Engine", "Inquiry", "Question", "Undecidable", "World", "Worlds",
    "some_world", "verdict_of",
]  # fmt: skip
