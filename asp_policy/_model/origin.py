"""All that a policy was loaded from, packed so that a process without its files can read it again.

It holds the texts and not the model: they are smaller, and any version of the package reads them rightly.
"""

from __future__ import annotations

import json
import zlib
from math import inf

from asp_policy._base.limits import Budget
from asp_policy._model.load_options import LoadOptions
from asp_policy._model.loading import Texts, read_texts
from asp_policy._model.model import Model


def packed(texts: Texts, options: LoadOptions, memory_mb: int, compiled: bool) -> bytes:
    return zlib.compress(
        json.dumps([texts, options.include_path, options.constants, memory_mb, compiled]).encode()
    )


def unpacked(data: bytes) -> tuple[Model, Budget, bool]:
    fields, folders, constants, memory_mb, compiled = json.loads(zlib.decompress(data))
    texts, budget = Texts(*fields), Budget(inf, memory_mb)
    options = LoadOptions(tuple(folders), tuple((name, value) for name, value in constants))
    return read_texts(texts, budget, options), budget, compiled
