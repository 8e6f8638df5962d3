"""Handlers for real workers, which import this module and so need not import pytest."""

import os


class Ledger:
    def __init__(self):
        self._entries = []

    def add(self, entry):
        self._entries.append(entry)
        assert entry is not None

    def read(self):
        return os.getpid(), self._entries
