import pytest

pytest.importorskip("polars")


@pytest.fixture
def small_blocks(monkeypatch):
    """Files are read a few rows at a time, so that a short one has many chunks."""

    def use(size, sample=128):
        monkeypatch.setattr("asp_policy._rows.chunks.BLOCK_BYTES", size)
        for module in ("chunks", "sources"):
            monkeypatch.setattr(f"asp_policy._rows.{module}.SAMPLE_BYTES", sample)

    return use
