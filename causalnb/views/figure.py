"""The matplotlib figure that every `.plot()` starts from."""

import io
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from causalnb.views.palette import SERIES

Arguments = ParamSpec("Arguments")

CHINESE_FONTS = ["Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "Noto Sans CJK JP", "SimHei"]


@cache
def _style() -> Any:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(font for font in CHINESE_FONTS if font in installed)],
        "font.size": 9,
        "text.parse_math": False,  # tag names may hold dollar signs
        "axes.prop_cycle": cycler(color=SERIES),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "date.converter": "concise",
        "legend.frameon": False,
    }


class ResultFigure(Figure):
    """Shows itself in a cell once, without pyplot, and leaves the user's matplotlib settings alone."""

    def draw(self, renderer: Any) -> None:
        with mpl.rc_context(_style()):  # ticks are made while drawing
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def new_figure(width: float = 9, height: float = 4.5) -> Figure:
    figure = ResultFigure(figsize=(width, height), layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    return figure


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Run a drawing function in the product's style."""

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(_style()):
            return draw(*args, **kwargs)

    return draw_in_style
