from typing import Any

from matplotlib.axes import Axes


def axes(ax: Axes | None, size: tuple[float, float] = (6, 4), **labels: Any) -> Axes:
    """`ax`, or the axes of a new figure, with these labels."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.set(**labels)
    return ax
