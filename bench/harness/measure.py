"""Running two sides in turn."""

import gc
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def interleave(
    rounds: int, ours: Callable[[int], float], theirs: Callable[[int], float], warm_up: int = 0
) -> tuple[list[float], list[float]]:
    """Gives each side the round's number, to vary its input by, and collects the figures that they return.

    The sides take turns at going first, so that drift and leftover work weigh on both alike.
    """
    samples: tuple[list[float], list[float]] = ([], [])
    gc.disable()
    try:
        for number in range(warm_up + rounds):
            for side in (0, 1) if number % 2 == 0 else (1, 0):
                figure = (ours, theirs)[side](number)
                if number >= warm_up:
                    samples[side].append(figure)
    finally:
        gc.enable()
    return samples


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    """Milliseconds, and the result."""
    started = time.perf_counter()
    result = work()
    return (time.perf_counter() - started) * 1000, result


def check(actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"wrong result: expected {expected!r:.300}, got {actual!r:.300}")
