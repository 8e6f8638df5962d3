"""Reads and writes constraints files, and reads a response exactly as it is."""

from __future__ import annotations

import codecs
import os
import re
import stat
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.files import _wait_for_data, decode, read_file, too_large
from asp_policy._base.limits import MAX_FACTS_BYTES, Budget
from asp_policy._follows.arguments import Bare
from asp_policy._follows.constraints import Constraints, Misread
from asp_policy._syntax.json_data import parse_json

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def load_constraints(path: str, budget: Budget) -> Constraints:
    if path == "-":
        path = "standard input"
        text = decode(_read_bytes("-", budget), path)
    else:
        text = read_file(path, MAX_FACTS_BYTES, budget)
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
    """Only a byte-order mark is dropped: newlines stay as they are, and no encoding is guessed."""
    data = _read_bytes(path, budget)
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8-sig")
    name = "standard input" if path == "-" else path
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as problem:
        line = data.count(b"\n", 0, problem.start) + 1
        message = f"line {line} of `{name}` is not {encoding.removesuffix('-sig').upper()}"
        raise error("encoding", message, advice="save the response as UTF-8") from None
    if "\0" in text:  # as in UTF-16 without its mark, where no forbidden word would be found
        raise error(
            "encoding", f"`{name}` is not text: it holds a zero byte", advice="save the response as UTF-8"
        )
    return text


def _read_bytes(path: str, budget: Budget) -> bytes:
    name = "standard input" if path == "-" else path
    try:
        if path != "-":
            # Opening a named pipe would otherwise wait for a writer, with no deadline.
            with open(
                path, "rb", opener=lambda at, flags: os.open(at, flags | getattr(os, "O_NONBLOCK", 0))
            ) as file:
                return _drain(file, name, budget)
        if sys.stdin is None:
            raise ValueError("it is closed")
        return _drain(sys.stdin.buffer, name, budget)
    except FileNotFoundError:
        raise error("file", f"cannot read `{name}`: there is no such file") from None
    except (OSError, ValueError) as problem:
        cause = getattr(problem, "strerror", None) or str(problem)
        raise error("file", f"cannot read `{name}`: {cause.lower()}") from None


def _drain(file: Any, name: str, budget: Budget) -> bytes:
    try:
        waits = not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except OSError:  # a stream in memory
        waits = False
    data = bytearray()
    while len(data) <= MAX_FACTS_BYTES:
        if waits:
            _wait_for_data(file.fileno(), budget)
        if not (chunk := file.read1(2**20)):
            return bytes(data)
        data += chunk
    raise too_large(name, MAX_FACTS_BYTES)
