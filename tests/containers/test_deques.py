"""`collections.deque`, against CPython."""

from collections import deque


def edit(ring, steps):
    log = []
    for op, a, b in steps:
        try:
            if op <= 1:
                ring.append([a])
            elif op <= 3:
                ring.appendleft([a])
            elif op == 4:
                log.append(ring.pop())
            elif op == 5:
                log.append(ring.popleft())
            elif op == 6:
                ring.rotate(a)
            elif op == 7:
                ring.insert(a, [b])
            elif op == 8:
                del ring[a]
            elif op == 9:
                ring[a] = ring[b]
            elif op == 10:
                ring.extendleft([[a], [b]])
            elif op == 11:
                ring.remove([a])
            elif op == 12:
                ring.reverse()
            elif op == 13:
                log.append([ring.count([a]), ring.index([a])])
            elif a == b:
                ring.clear()
        except (IndexError, ValueError):
            log.append([-99])
    return log, list(reversed(ring)), ring.maxlen, ring.copy(), ring == ring.copy()


def test_random_edits_match(check, rng):
    for maxlen in (None, None, None, 1, 5, 8, 11):
        steps = rng.integers((0, -7, -7), (15, 8, 8), (400, 3)).tolist()
        check(edit, deque([[1], [2]], maxlen), steps)


def test_a_deque_is_made_and_combined(check):
    def f(n, maxlen):
        ring, empty = deque(range(n), maxlen), deque()
        ring.extend(ring)
        empty.append(0.5)
        return ring, ring + ring, ring * 2, ring.maxlen, empty, ring < deque([3])

    for maxlen in (-1, 0, 3, 20):
        check(f, 5, maxlen)


def test_a_loop_notices_changes_to_its_deque(check):
    def f(ring):
        for _ in ring:
            ring.append(ring.popleft())

    check(f, deque([1]))
    check(f, deque([1, 2]))
