"""`heapq` and `bisect`, against CPython."""

import bisect
import heapq

import numpy as np


def edit(heap, steps):
    heapq.heapify(heap)
    log = [heap.copy()]
    for op, priority, tag in steps:
        item = priority, [tag]
        try:
            if op <= 1:
                heapq.heappush(heap, item)
            elif op == 2:
                log.append([heapq.heappop(heap)])
            elif op == 3:
                log.append([heapq.heapreplace(heap, item)])
            else:
                log.append([heapq.heappushpop(heap, item)])
        except IndexError:
            log.append([])
    return log


def test_a_heap_keeps_the_layout_of_cpythons(check, rng):
    for size in (1, 2, 7, 30):
        steps = rng.integers(0, (5, 9, 3), (200, 3)).tolist()
        check(edit, [(k, [0]) for k in rng.integers(0, 9, size).tolist()], steps)


def test_a_heap_may_start_empty(check, rng):
    def f(a):
        heap = []
        for k, x in enumerate(a):
            heapq.heappush(heap, (x, k))
        return [heapq.heappop(heap) for _ in a]

    check(f, rng.random(20))


def test_smallest_largest_and_merge(check):
    def f(xs, n):
        odd = lambda x: x % 2
        ranked = heapq.nsmallest(n, xs), heapq.nlargest(n, xs, key=odd)
        merged = heapq.merge(sorted(xs), range(n), [2, 4])
        downwards = heapq.merge([5, 1], [4, 3], reverse=True, key=abs)
        return ranked, list(merged), list(downwards)

    for n in (-1, 0, 3, 9):
        check(f, [4, 1, 3, 9, 2], n)


def test_bisect(check):
    def f(xs, a, x, lo, hi):
        found = (
            bisect.bisect_left(xs, x, lo, hi),
            bisect.bisect(a, x),
            bisect.bisect_right(xs, x, lo),
        )
        bisect.insort(xs, x)
        bisect.insort_left(xs, x, key=lambda v: v // 2)
        return found

    for x in range(7):
        for lo, hi in ((0, 5), (2, 4), (-1, 2), (0, 30)):
            check(f, [1, 2, 2, 4, 5], np.array([1.0, 2.0, 2.0]), x, lo, hi)
