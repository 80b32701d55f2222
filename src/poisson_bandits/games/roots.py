"""The one root finder that the games need. It costs a few microseconds and no import."""

from collections.abc import Callable


def convex_root(value_and_slope: Callable[[float], tuple[float, float]], above: float) -> float:
    """The root in [0, above] of an increasing convex function, to the last digit it can resolve.

    From above, Newton's steps on such a function fall and never pass the root. So the first step
    that fails to fall marks the limit of the arithmetic, and no tolerance is needed.
    """
    while True:
        value, slope = value_and_slope(above)
        closer = max(above - value / slope, 0.0) if slope > 0 else above
        if not closer < above:
            return above
        above = closer
