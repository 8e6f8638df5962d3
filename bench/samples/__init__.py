"""Three of the policies in rules/, written again for each peer that can express them.

Each module has the `CLAIM`, `draw` for a random case, and the rules in plain Python (`holds`, `outputs`) and
for Z3 (`encode`). Those for ZEN and Cedar are in the files beside it.
"""
