"""A published table against ours."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simlab.figures import canvas

_FARTHEST = 8
_MOST_NAMED = 5


def gaps(cells: pd.DataFrame) -> Figure:
    """A panel for each `published_table`: every cell's standardised `gap`."""
    tables = cells.groupby("published_table", sort=False)
    figure, panels = canvas.new_figure(len(tables), 1, aspect=0.4, share_y=True)
    for axes, (name, table) in zip(panels, tables, strict=True):
        order, gap = np.arange(1, len(table) + 1), table["gap"].to_numpy()
        shown = gap.clip(-_FARTHEST, _FARTHEST)
        outside = table["verdict"].isin(["close", "differs"]).to_numpy()
        kinds = {
            "Inside its band": ~outside,
            "Outside": outside & (shown == gap),
            f"Outside, and beyond ±{_FARTHEST}": outside & (shown != gap),
        }
        for index, (label, rows) in enumerate(kinds.items()):
            if rows.any():
                style = {"color": canvas.colour(min(index, 1)), "marker": canvas.marker(index)}
                axes.plot(
                    order[rows], shown[rows], ls="", ms=canvas.scaled(3), label=label, **style
                )
        axes.axhline(0, **canvas.guide())
        for limit in (-3, 3):
            axes.axhline(limit, **canvas.guide(dashed=True))
        worst = [row for row in np.argsort(-abs(gap))[:_MOST_NAMED] if outside[row]]
        canvas.label_points(axes, order[worst], shown[worst], table["claim"].iloc[worst])
        axes.set(title=name, xlabel="Cell", ylabel="Gap (standard errors)")
        canvas.whole_numbers(axes.xaxis)
    reach = max(4, min(cells["gap"].abs().max(), _FARTHEST) + 1)
    panels[0].set_ylim(-reach, reach)
    canvas.legend(figure)
    return figure
