"""Runs commands as if no extra were installed, and prints the errors of those that fail."""

import json
import os
import shutil
import sys
from contextlib import chdir

CORE = {"anyascii", "asp_policy", "click", "clingo", "jinja2", "lark", "markdown_it", "markupsafe", "yaml"}
CORE |= {"charset_normalizer"}
CORE |= {"_cffi_backend", "cffi", "mdurl", "pycparser"}  # what those need


class OnlyCore:
    def find_spec(self, name, path=None, target=None):
        top = name.partition(".")[0]
        if top not in CORE | sys.stdlib_module_names and not top.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(name, name=name)


def main():
    sys.meta_path.insert(0, OnlyCore())
    from click.testing import CliRunner

    from asp_policy import _cli

    errors = {}
    for name, arguments in json.loads(sys.argv[1]).items():
        with chdir(shutil.copytree(".", os.path.join("..", name))):
            result = CliRunner().invoke(_cli.main, [name, *arguments], catch_exceptions=False)
        if result.exit_code == 2:
            errors[name] = result.stderr
    print(json.dumps(errors))


if __name__ == "__main__":
    main()
