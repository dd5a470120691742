import threading

import pytest

from bovid_match import threads


@pytest.mark.parametrize("count", ["1", "3"])
def test_nested_work_keeps_its_order(count, monkeypatch):
    monkeypatch.setenv("BOVID_THREADS", count)
    sums = threads.each(lambda n: sum(threads.each(abs, range(n))), range(30))
    assert list(sums) == [n * (n - 1) // 2 for n in range(30)]


def test_work_starts_before_it_is_read_but_only_so_far_ahead(monkeypatch):
    monkeypatch.setenv("BOVID_THREADS", "2")
    started, items = threading.Event(), iter(range(100))
    outcomes = threads.each(lambda _: started.set(), items, ahead=3)
    assert started.wait(60)
    assert next(items) == 6
    assert len(list(outcomes)) == 99
