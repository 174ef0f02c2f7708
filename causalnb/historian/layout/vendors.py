"""Each vendor's particulars, as one row of one table, and the rules for quality codes."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from causalnb.core.errors import DataError, listing, unknown
from causalnb.historian.cells.words import STATUS

GOOD_WORDS = re.compile(
    r"(good|ok|valid|normal|true|gut)(?!.*(bad|uncertain))|(好|良好|正常|有效)", re.IGNORECASE
)
DOUBTFUL_WORDS = re.compile(r"suspect|doubtful|questionable|stale|可疑|异常", re.IGNORECASE)

Rule = Callable[[str], bool]
"""Whether a sample with this quality cell is good."""


@dataclass(frozen=True)
class Vendor:
    """Columns are named by `key_of` their heading."""

    name: str
    signs: tuple[str, ...] = ()
    """Any one of these sets of columns identifies the vendor."""
    tag: str = ""
    values: str = "value"
    """The first of these columns that is filled holds the value."""
    quality: str = ""
    is_good: Callable[[int], bool] | None = None
    names_from: tuple[str, str] | None = None
    """The number and name columns of the separate table that names the tags."""
    not_tags: tuple[str, ...] = ()


VENDORS = {
    "wincc": Vendor(
        "WinCC",
        ("varname varvalue",),
        "varname",
        "varvalue",
        "validity",
        lambda code: code == 1,
        not_tags=("$RT_",),
    ),
    "pi": Vendor("AVEVA PI", ("datasource time value",), "datasource"),
    "wonderware": Vendor(
        "Wonderware",
        ("tagname vvalue", "tagname value qualitydetail"),
        "tagname",
        "value vvalue",
        "quality",
        lambda code: code in (0, 133),
    ),
    "ignition": Vendor(
        "Ignition",
        ("tagid tstamp", "dataintegrity tstamp"),
        "tagid",
        "floatvalue intvalue stringvalue",
        "dataintegrity",
        lambda code: code == 192,
        ("id", "tagpath"),
    ),
    "phd": Vendor(
        "Honeywell PHD", ("value confidence",), "", "value", "confidence", lambda code: code == 100
    ),
    "ip21": Vendor(
        "Aspen IP.21",
        ("iptrendvalue",),
        "name",
        "iptrendvalue",
        "iptrendqstatus",
        lambda code: code in (0, 4),
    ),
    "factorytalk": Vendor(
        "FactoryTalk",
        ("tagindex value millitm",),
        "tagindex",
        "value",
        "status",
        lambda code: False,
        ("ttagindex", "tagname"),
    ),
    "proficy": Vendor(
        "GE Proficy", ("tagname timestamp value dataquality",), "tagname", "value", "dataquality"
    ),
    "opc-da": Vendor(
        "OPC DA", ("opcquality",), quality="opcquality", is_good=lambda code: 192 <= code <= 255
    ),
    "opc-ua": Vendor(
        "OPC UA",
        ("statuscode sourcetimestamp",),
        quality="statuscode",
        is_good=lambda code: 0 <= code < 0x4000_0000,
    ),
}


def vendor_of(keys: list[str]) -> Vendor | None:
    return next(
        (v for v in VENDORS.values() if any(set(sign.split()) <= set(keys) for sign in v.signs)), None
    )


def _says_good(cell: str) -> bool:
    return bool(GOOD_WORDS.match(re.sub(r"^\W*\d*\W*", "", normalize("NFKC", cell))))  # also "192 (Good)"


def is_quality_word(cell: str) -> bool:
    return bool(_says_good(cell) or DOUBTFUL_WORDS.search(cell) or STATUS.search(cell))


def code_in(cell: str) -> int | None:
    """The number in a cell such as 192, 192.0 or 0x80000000."""
    if re.fullmatch(r"0x[\da-f]+", cell, re.IGNORECASE):
        return int(cell, 16)
    found = re.fullmatch(r"(-?\d+)([.,]0*)?", cell)
    return int(found[1]) if found else None


def quality_rule(option: Any, vendor: Vendor | None, heading: str, sample: list[str]) -> tuple[Rule, str]:
    """The rule for a quality column, and a sentence on where it came from."""
    if option == "ignore":
        return lambda cell: True, f"The column {heading} was ignored, as asked."
    if option is not None and (not isinstance(option, str) or code_in(option) is not None):
        is_list = isinstance(option, Iterable) and not isinstance(option, str)
        good = {str(code).casefold() for code in (option if is_list else [option])}
        return (
            lambda cell: cell.casefold() in good or str(code_in(cell)) in good,
            f"A sample is good where {heading} is {listing(sorted(good))}, as asked.",
        )
    if option is not None:
        if option.casefold() not in VENDORS:
            raise unknown("quality rule", option, [*VENDORS, "ignore"])
        vendor = VENDORS[option.casefold()]
    codes = {code for cell in sample if (code := code_in(cell)) is not None}
    if vendor is None or vendor.is_good is None:
        vendor = _shown_by(codes)

    words = {cell for cell in sample if code_in(cell) is None}
    if (
        words
        and len(words) == len(set(sample))
        and not (vendor and vendor.is_good)
        and not any(map(is_quality_word, words))
    ):
        raise DataError(
            f"The column {heading} holds {listing(sorted(words))}, which may be good or bad. "
            f'Pass the good ones, like quality=["{min(words)}"], or quality="ignore".'
        )

    def is_good(cell: str) -> bool:
        if (code := code_in(cell)) is None:
            return not cell or _says_good(cell)
        if vendor is None or vendor.is_good is None:
            raise DataError(
                f"The column {heading} holds quality codes ({listing(sorted(codes | {code}))}), and 0 means "
                "good for one vendor and bad for another. Pass the good codes, like quality=[0], or name the "
                'rule, like quality="opc-da", "opc-ua", "wincc", "wonderware", "phd" or "ip21".'
            )
        return vendor.is_good(code)

    basis = f"{vendor.name}'s rule" if vendor else "its words"
    return is_good, f"The column {heading} was read by {basis}; samples that are not good are missing."


def _shown_by(codes: set[int]) -> Vendor | None:
    """Only OPC uses these codes."""
    if 192 in codes and max(codes) <= 255:
        return VENDORS["opc-da"]
    return VENDORS["opc-ua"] if codes and max(codes) >= 0x4000_0000 else None
