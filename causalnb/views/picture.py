"""A figure as a picture inside an HTML file."""

import base64
import io
import re
import warnings

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.collections import Collection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from causalnb.views.figure import CHINESE_FONTS

MOST_CORNERS, MOST_MARKERS = 5000, 300
DOTS_PER_INCH = 170
FONTS = ", ".join(f"'{font}'" for font in ["DejaVu Sans", "Verdana", *CHINESE_FONTS])
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def picture_uri(figure: Figure) -> str:
    """An SVG whose words stay text, so that the reader's fonts draw Chinese even where ours cannot.

    Dense lines and clouds of points become pixels, which bounds the file's size.
    """
    dense = [artist for artist in figure.findobj(_is_dense) if not artist.get_rasterized()]
    buffer = io.StringIO()
    try:
        for artist in dense:
            artist.set_rasterized(True)
        options = {"svg.fonttype": "none", "svg.image_inline": True, "svg.hashsalt": "causalnb"}
        with mpl.rc_context(options), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure.savefig(buffer, format="svg", dpi=DOTS_PER_INCH, metadata={"Date": None})
    finally:
        for artist in dense:
            artist.set_rasterized(False)
    drawing = NOT_IN_XML.sub("", buffer.getvalue()).rpartition("</svg>")[0]
    svg = f"{drawing}<style>text {{ font-family: {FONTS}, sans-serif !important }}</style></svg>"
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _is_dense(artist: Artist) -> bool:
    match artist:
        case Line2D():
            most = MOST_CORNERS if artist.get_marker() in ("None", "none", "") else MOST_MARKERS
            return len(artist.get_xydata()) > most  # type: ignore[arg-type]
        case QuadMesh():
            return True
        case Collection():
            corners = sum(len(path) for path in artist.get_paths())
            return len(artist.get_offsets()) > MOST_MARKERS or corners > MOST_CORNERS  # type: ignore[arg-type]
    return False
