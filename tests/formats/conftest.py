import shutil
from pathlib import Path

import pytest

from asp_policy import upgrade

collect_ignore = ["v1"]  # its case files are samples, which the pytest plugin would run


@pytest.fixture(scope="session")
def upgraded(tmp_path_factory):
    """A copy of the samples, in which every policy is upgraded. Tests only read it."""
    copy = shutil.copytree(Path(__file__).parent / "v1", tmp_path_factory.mktemp("samples") / "v1")
    for policy in [*copy.glob("*/*.lp"), *copy.glob("*/*.srg")]:
        upgrade(policy)
    return copy
