import polars as pl
import pytest

from readgaze.annotation import cache


def test_an_interrupted_run_goes_on_after_its_last_whole_part(no_kept_fits, monkeypatch):
    monkeypatch.setattr(cache, "PART", 4)
    words, seen = pl.DataFrame({"text": list("aaabbbccd"), "word": list("123456789")}), []

    def work(part):
        seen.append("".join(part["word"]))
        if len(seen) == 2:
            raise KeyboardInterrupt
        return part.select(pl.col("word").cast(int))

    with pytest.raises(KeyboardInterrupt):
        cache.by_text("test", None, words, work)
    assert cache.by_text("test", None, words, work)["word"].to_list() == list(range(1, 10))
    assert seen == ["123456", "78", "789"]
