"""The one walk that puts terms into words, in the user's units. A style supplies the words.

The walk decides in which unit each part of a term is shown, so that what is said is true as it stands: a term
that is shown in the scale `s` is worth the rules' number times 10**-s. Units are only inferred, so one may be
wrong; that can make the wording clumsy, and never false, because the style is told of each change of unit.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from asp_policy._model.types import Scope, Types, ValueType
from asp_policy._model.units import Unit, common_unit, operand_units
from asp_policy._syntax.tree import Compound, Constant, Operation, Symbol, Term, Variable

PHRASE, SUM, PRODUCT, WORD = range(4)  # how tightly a wording binds, loosest first


class Said(NamedTuple):
    text: str
    binding: int = WORD

    def within(self, binding: int = WORD) -> str:
        """In brackets, unless it binds at least as tightly."""
        return self.text if self.binding >= binding else f"({self.text})"


class Renderer(ABC):
    """For the terms of one scope."""

    def __init__(self, types: Types, scope: Scope) -> None:
        self.types = types
        self.scope = scope

    def type_of(self, term: Term) -> ValueType:
        return self.types.of(term, self.scope)

    def shared_unit(self, *terms: Term) -> Unit | None:
        """The unit in which terms are best compared: that of a bare variable, if there is one."""
        bare = common_unit(self.type_of(term).unit for term in terms if isinstance(term, Variable))
        return common_unit(self.type_of(term).unit for term in terms) if bare is None else bare

    def say(self, term: Term, unit: Unit | None) -> str:
        return self._said(term, unit or 0).text

    def _said(self, term: Term, unit: Unit) -> Said:
        if isinstance(term, Constant):
            return self._constant(term.value, unit)
        if isinstance(term, Compound):
            return self._compound(term.name, [self.say(arg, 0) for arg in term.args])
        if isinstance(term, Variable):
            own = self.type_of(term).unit
            own = unit if own is None else own
            return self._converted(self._variable(term.name, own), own, unit)
        own, units = operand_units(term, [self.type_of(arg).unit for arg in term.args], unit)
        parts = [self._said(arg, wanted) for arg, wanted in zip(term.args, units, strict=True)]
        return self._converted(self._operation(term, parts, units, own), own, unit)

    @abstractmethod
    def _constant(self, symbol: Symbol, unit: Unit) -> Said: ...

    @abstractmethod
    def _compound(self, name: str, args: Sequence[str]) -> Said: ...

    @abstractmethod
    def _variable(self, name: str, unit: Unit) -> Said: ...

    @abstractmethod
    def _operation(self, term: Operation, parts: Sequence[Said], units: Sequence[Unit], unit: Unit) -> Said:
        """`parts` are its operands, said in `units`. Its result is in `unit`."""

    @abstractmethod
    def _converted(self, said: Said, own: Unit, unit: Unit) -> Said:
        """What was said in the unit `own`, for a place that calls for `unit`."""
