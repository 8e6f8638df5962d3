"""How many random examples the seeded tests try. `TEST_SCALE=20 scripts/test` tries twenty times as many."""

import os


def seeds(count, first=0):
    return range(first, first + count * int(os.environ.get("TEST_SCALE", "1")))
