"""Reads the files that set an interview up: its weights, and its queries."""

from __future__ import annotations

from typing import Any

from asp_policy._base.errors import error, nearest, shorten
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._syntax.json_data import parse_json

_WEIGHTS = ("costs", "likelihoods")


def read_mapping(path: str, budget: Budget) -> dict[str, Any]:
    """JSON or YAML. In YAML every value is text, as its meaning depends on what it is for."""
    from asp_policy._syntax.yaml_data import parse_yaml

    text = read_file(path, MAX_FACTS_BYTES, budget)
    is_json = path.lower().endswith(".json")
    data = parse_json(text, path, budget) if is_json else parse_yaml(text, path, budget, str)
    if not isinstance(data, dict):
        raise error("file", f"`{path}` must map names to values, as lines of `name: value` do")
    return data


def read_weights(path: str, budget: Budget) -> dict[str, Any]:
    weights = read_mapping(path, budget)
    for key in weights:
        if key not in _WEIGHTS:
            message = f"`{path}` has the key `{shorten(key)}`, and may have only `costs` and `likelihoods`"
            raise error("file", message, advice=nearest(key, _WEIGHTS))
    return {key: part for key, part in weights.items() if part != ""}
