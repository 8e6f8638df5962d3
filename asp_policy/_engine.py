"""The door to the engine. Features see this, the model and the queries, and never a circuit or a solver.

An `Engine` grounds a policy. An `Inquiry` puts one `Question` to it, about one set of facts. `verdict_of`
evaluates an inquiry, `Worlds` asks about its worlds, and `search` looks through tables of any length. Any of
them may raise `Undecidable`, or a `LimitError`.
"""

from asp_policy._circuit.circuit import Undecidable
from asp_policy._ground.terms import MISORDERED
from asp_policy._reason.engine import Engine
from asp_policy._reason.entries import Entries
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.minimal_sets import cited_facts, cited_rules
from asp_policy._reason.problem import Question
from asp_policy._reason.search import Unproved, run_all, search
from asp_policy._reason.verdicts import prepare_joins, verdict_of
from asp_policy._reason.witnesses import write_output
from asp_policy._reason.worlds import Condition, World, Worlds, some_world

__all__ = [
    "MISORDERED",
    "Condition",
    "Engine",
    "Entries",
    "Inquiry",
    "Question",
    "Undecidable",
    "Unproved",
    "World",
    "Worlds",
    "cited_facts",
    "cited_rules",
    "prepare_joins",
    "run_all",
    "search",
    "some_world",
    "verdict_of",
    "write_output",
]
