import pytest

pytest.importorskip("polars")


@pytest.fixture
def small_blocks(monkeypatch):
    """Files are read a few rows at a time, so that a short one has many chunks."""

    def use(size, sample=128):
        monkeypatch.setattr("asp_policy._batch.chunks.BLOCK_BYTES", size)
        for module in ("chunks", "run"):
            monkeypatch.setattr(f"asp_policy._batch.{module}.SAMPLE_BYTES", sample)

    return use
