"""A cache keeps to its bound."""

import time
from concurrent.futures import ThreadPoolExecutor

from bayeslang.caching import Cache


def test_threads_that_share_a_cache_leave_it_just_full():
    def weigh(result):
        time.sleep(0)  # Another thread may run here.
        return 1

    cache = Cache(4, weigh)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda start: [cache.put((start + i) % 7, i) for i in range(200)], range(8)))
    for key in range(10, 20):
        cache.put(key, key)
    assert [key for key in range(20) if cache.get(key) is not None] == [16, 17, 18, 19]
