"""The sheets of an Excel or OpenDocument workbook."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from causalnb.core.errors import DataError, unknown
from causalnb.historian.layout.body import HEAD_ROWS, ROWS_TO_JUDGE, first_data_row
from causalnb.historian.raw import SAMPLE_ROWS, Batch, NoTable, Plan, RawTable, as_text, cells_of

BATCH_ROWS = 50_000


def sheets_of(stream: IO[bytes], sheet: str | int | None) -> dict[str, list[list[Any]]]:
    """The rows of the chosen sheet, or of every visible sheet that is not empty."""
    try:
        book = CalamineWorkbook.from_filelike(stream)
        names = [
            each.name
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ]
        if isinstance(sheet, int) and 0 <= sheet < len(book.sheet_names):
            names = [book.sheet_names[sheet]]
        elif sheet is not None:
            if str(sheet) not in book.sheet_names:
                raise unknown("sheet", sheet, book.sheet_names)
            names = [str(sheet)]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in names}
    except CalamineError as error:
        raise DataError(
            f"The workbook is damaged or has a password ({error}). Save it again from Excel."
        ) from None
    if not any(sheets.values()):
        raise NoTable("It is empty. Export it again.")
    return {name: rows for name, rows in sheets.items() if rows}


def open_sheet(name: str, rows: list[list[Any]]) -> RawTable:
    def head_of(count: int) -> tuple[list[list[str]], int]:
        head = [[as_text(cell) for cell in row] for row in rows[:count]]
        later = rows[count:HEAD_ROWS][-ROWS_TO_JUDGE:]
        return head, first_data_row(head, [[as_text(cell) for cell in row] for row in later])

    try:
        head, first = head_of(SAMPLE_ROWS + 50)
    except NoTable:
        head, first = head_of(HEAD_ROWS)

    def batches(plan: Plan) -> Iterator[Batch]:
        for start in range(first, len(rows), BATCH_ROWS):
            yield partial(cells_of, rows[start : start + BATCH_ROWS], plan)

    return RawTable(name, head[:first], [row for row in head[first:] if any(row)][:SAMPLE_ROWS], batches)
