"""What the tests of the policy reader share."""

import pytest

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.corrections import corrected
from asp_policy._model.loading import parse_model


def read(text):
    return parse_model(text, Budget())


def marked(diagnostic):
    """The message, the advice, and the source line with the span between « and »."""
    span = diagnostic.span
    start, end = span.column - 1, span.column - 1 + span.length
    quoted = f"{span.line}: {span.text[:start]}«{span.text[start:end]}»{span.text[end:]}"
    advice = diagnostic.advice
    if diagnostic.fix:  # its corrected line is held to account where the fixes are
        advice = (
            advice.replace(corrected(diagnostic.fix), "").removesuffix(": ").removesuffix(" Then it reads ")
        )
    return diagnostic.message, advice, quoted


def errors(text):
    with pytest.raises(PolicyError) as refusal:
        read(text)
    return refusal.value.diagnostics


def split_mark(text):
    """A policy whose one mistake is marked with « and », as plain text and the marked line."""
    line = next(f"{number}: {line}" for number, line in enumerate(text.split("\n"), 1) if "«" in line)
    return text.replace("«", "").replace("»", ""), line


def assert_refused(text, message, advice):
    plain, line = split_mark(text)
    assert [marked(found) for found in errors(plain)] == [(message, advice, line)]


def assert_warned(text, message, advice):
    plain, line = split_mark(text)
    assert [marked(found) for found in read(plain).warnings] == [(message, advice, line)]
