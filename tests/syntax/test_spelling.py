"""What is spelt parses back to the same meaning."""

import pytest

from asp_policy._syntax.spelling import spell_statement
from tests.model.policy_support import read

HEADER = '%@ policy timezone "UTC"\n%@ input n: int\n%@ input day: date\n%@ input at: datetime\n'


@pytest.mark.parametrize(
    "term",
    [
        "N / 60",
        "N / 60.0",
        "N * -0.125 - -2.0",
        "2.0 ** -N",
        "D - 2026-01-31",
        "@round(N / 3.0,2)",
        "@min(N,@min(1,2.5))",
        "@date(N,1,31)",
        "@hour(T)",
        '@datetime("2026-01-31T09:00:00.25Z")',
        "(N,)",
    ],
)
def test_a_term_is_spelt_as_it_is_written(term):
    text = f"p({term}) :- n(N); day(D); at(T)."
    assert spell_statement(read(HEADER + text).statements[0]) == text
