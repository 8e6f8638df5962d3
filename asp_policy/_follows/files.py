"""Reads and writes constraints files, and reads a response exactly as it is."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.files import decode, exact_text, read_input
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._follows.arguments import Bare
from asp_policy._follows.constraints import Constraints, Misread
from asp_policy._syntax.json_data import parse_json


def load_constraints(path: str, budget: Budget) -> Constraints:
    data, path = read_input(path, MAX_FACTS_BYTES, budget)
    text = decode(data, path)
    document = _parse(text, path, budget)
    try:
        return Constraints.of(document)
    except Misread as problem:
        diagnostic = problem.diagnostics[0]
        with suppress(PolicyError, ValueError):  # the place is a nicety, and not all JSON is YAML
            from asp_policy._model.located import Part

            if "instruction_id_list" not in document:
                place = replace(Part.parse(text, path, budget), path=problem.path)
                diagnostic = replace(diagnostic, span=place.span)
        raise PolicyError(diagnostic) from None


def _parse(text: str, file: str, budget: Budget) -> Any:
    if not text.strip():
        raise error("bad-constraint", f"`{file}` is empty")
    extension = os.path.splitext(file)[1].lower()
    try:
        if extension in (".json", ".jsonl") or (
            extension not in (".yaml", ".yml") and re.match(r'\s*+\{\s*+"', text)
        ):
            return parse_json(text, file, budget)
        from asp_policy._syntax.yaml_data import parse_yaml

        return parse_yaml(text, file, budget, Bare)
    except LimitError:
        raise
    except PolicyError as problem:  # these parsers speak of facts
        first = problem.diagnostics[0]
        message, advice = (_reworded(words) for words in (first.message, first.advice or ""))
        raise PolicyError(replace(first, message=message, advice=advice or None)) from None


def _reworded(words: str) -> str:
    words = words.replace("facts of one case", "constraints of one instruction")
    return re.sub(r"(?<=the |.in )facts\b", "constraints", words)


def save_constraints(path: str, data: dict[str, Any]) -> None:
    from asp_policy._base.files import to_json, write_file

    if path.lower().endswith((".json", ".jsonl")):
        return write_file(path, to_json(data))
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

    def represent(dumper: Dumper, text: str) -> yaml.ScalarNode:
        """Only simple words go without quotes, as those read back the same whatever their key's type."""
        simple = re.fullmatch(r"[A-Za-z][\w .-]*+", text, re.ASCII)
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if simple else '"')

    Dumper.add_representer(str, represent)
    write_file(path, yaml.dump(data, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=110))


def read_response(path: str, budget: Budget) -> str:
    """Its newlines stay as they are, since a constraint may count characters."""
    return exact_text(*read_input(path, MAX_FACTS_BYTES, budget))
