"""ARENA_FUZZ_MINUTES=20 makes the tests of random models go on for that long, on fresh seeds."""

import os
import time
from itertools import count, takewhile


def fresh_seeds(share=1.0):
    end = time.time() + 60 * share * float(os.environ.get("ARENA_FUZZ_MINUTES", "0"))
    return takewhile(lambda _: time.time() < end, count(int(end) * 10**6))


def fuzz(check, path):
    """`check(seed, path)` writes a model there. It goes on after a fault, and prints each."""
    faults, done = [], 0
    for seed in fresh_seeds():
        done += 1
        try:
            check(seed, path)
        except Exception as error:
            faults.append(seed)
            print(f"seed {seed}: {error!r}\n{path.read_text()}", flush=True)
    print(f"{done} further models")
    assert not faults
