"""Loads a policy that would be refused for a likely slip, to test what lies behind the load checks."""

from unittest.mock import patch

from asp_policy import Policy
from asp_policy._model.checks import check_program


def parse_leniently(text, **options):
    def without_types(program, types, zone, problems):
        check_program(program, None, zone, problems)

    with patch("asp_policy._model.loading.check_program", without_types):
        return Policy.parse(text, **options)
