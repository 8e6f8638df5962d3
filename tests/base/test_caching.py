"""What the engine's cache drops."""

from asp_policy._base.caching import Cache


def test_the_entry_that_was_read_longest_ago_goes_first():
    cache = Cache(2, 0)
    cache.put("a", 1), cache.put("b", 2), cache.get("a"), cache.put("c", 3)
    assert list(map(cache.get, "abc")) == [1, None, 3]


def test_heavy_entries_go_until_the_rest_fit_but_four_always_stay():
    cache = Cache(99, 55)
    cache.put("light", 0)
    for key in "abcde":
        cache.put(key, key, 10)
    cache.put("e", "e", 10), cache.get("a"), cache.put("f", "f", 10)
    assert [key for key in "abcdef" if cache.get(key)] == list("acdef")
    cache.put("g", "g", 1000)
    assert [key for key in "abcdefg" if cache.get(key)] == list("defg")
    assert cache.get("light") == 0
