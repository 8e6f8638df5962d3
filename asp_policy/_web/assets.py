"""The pages' files. A page that is served loads them one by one; a page in a single file inlines them."""

from __future__ import annotations

import posixpath
import re
from importlib.resources import files

_IMPORT = re.compile(r'^import (\{[\w\s,]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:const|function|class) (\w+))", re.MULTILINE)


def asset(path: str) -> str:
    """The path is within the package, such as `_web/look.css`."""
    return files("asp_policy").joinpath(path).read_text("utf-8")


def bundle(entry: str) -> str:
    """A module and all that it imports, as one script in which each keeps its own scope.

    Modules import only by name, without `as`, and put `export` in front of a declaration.
    """
    scopes: dict[str, str] = {}

    def include(path: str) -> str:
        def imported(found: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(path), found[2]))
            return f"const {found[1]} = {include(other)};"

        scope = re.sub(r"\W", "_", path)
        if scope not in scopes:
            source = _IMPORT.sub(imported, asset(path))
            names = ", ".join(name for _, name in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\1", source)
            scopes[scope] = f"const {scope} = (() => {{\n{body}return {{ {names} }};\n}})();\n"
        return scope

    include(entry)
    return '"use strict";\n' + "".join(scopes.values())
