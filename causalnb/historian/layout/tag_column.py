"""Whether a table is long, and which column then says whose sample a row is."""

from collections import Counter

from causalnb.core.errors import unknown
from causalnb.historian.cells.numbers import is_number
from causalnb.historian.cells.words import STATES
from causalnb.historian.layout import headings
from causalnb.historian.layout.clocks import Clock
from causalnb.historian.layout.headings import key_of
from causalnb.historian.layout.vendors import Vendor, code_in, is_quality_word
from causalnb.historian.raw import RawTable

NOT_NAMES = headings.UNIT | headings.QUALITY_OR_TAG | headings.REMARK


def find_tag_column(
    table: RawTable,
    names: list[str],
    free: list[int],
    clock: Clock,
    vendor: Vendor | None,
    chosen: str | None,
) -> int | None:
    """By the user's word, the vendor, the heading, or else by what the column holds."""
    if chosen is not None:
        if chosen not in names:
            raise unknown("column", chosen, names)
        return names.index(chosen)
    keys = {place: key_of(names[place]) for place in free}
    if vendor and vendor.tag and vendor.tag in keys.values():
        return next(place for place, key in keys.items() if key == vendor.tag)
    if len(free) < 2:
        return None
    texts = [
        place for place in free if keys[place] not in headings.QUALITY and _holds_names(table.column(place))
    ]
    has_value = any(key in headings.VALUE for key in keys.values())
    stamps = [tuple(row[place] for place in clock.columns) for row in table.sample]
    stamps_repeat = len(set(stamps)) <= 0.75 * len(stamps)
    for place, key in keys.items():
        numbers_tags = has_value and (stamps_repeat or key.endswith("id") or key.startswith("tag"))
        if key in headings.TAG and (place in texts or numbers_tags):
            return place

    def completes_the_key(place: int) -> bool:
        keyed = {(stamp, row[place]) for stamp, row in zip(stamps, table.sample, strict=True) if row[place]}
        return len(keyed) > 0.9 * len(stamps)

    if stamps_repeat:
        most = max(Counter(stamps).values())
        numbered = [
            n for n in free if keys[n] not in headings.TIME_PARTS[5] and _takes_turns(table.column(n), most)
        ]
        return next(filter(completes_the_key, texts + numbered), None)
    # Sorted by tag, or each tag at its own times.
    if has_value or (not any(names) and sum(any(map(is_number, table.column(n))) for n in free) == 1):
        return next((n for n in texts if keys[n] not in NOT_NAMES and completes_the_key(n)), None)
    return None


def _holds_names(cells: list[str]) -> bool:
    if not cells or is_number(cells[0]):
        return False
    names = [c for c in set(cells) if not (is_number(c) or is_quality_word(c) or c.casefold() in STATES)]
    return 2 * len(names) >= len(set(cells))


def _takes_turns(cells: list[str], count: int) -> bool:
    """Whether a column runs through the same few whole numbers at every stamp, as machines' numbers do."""
    return (
        len(cells) >= 3 * count
        and len(set(cells)) == count
        and all(code_in(cell) is not None for cell in set(cells))
    )
