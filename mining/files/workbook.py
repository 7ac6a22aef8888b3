"""Spreadsheets: xlsx, and the older xls and ods."""

from collections.abc import Iterator, Sequence
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from mining.errors import InputError
from mining.files.headers import is_header
from mining.files.options import FileOptions
from mining.files.tables import Row, Table, number_text


class Sheet(Table):
    def __init__(self, workbook: CalamineWorkbook, name: str) -> None:
        self.name = name
        self._sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        self._read = 0

    def rows(self) -> Iterator[Row]:
        if self._sheet.start is not None:
            margin = [""] * self._sheet.start[1]
            rows: Iterator[Sequence[object]] = self._sheet.iter_rows(preserve_errors=True)
            for number, row in enumerate(rows, 1):
                self._read = number
                yield margin + [cell if type(cell) is str else _text(cell) for cell in row]

    def share_read(self) -> float:
        return min(self._read / max(self._sheet.height, 1), 1.0)


def open_sheet(file: IO[bytes], options: FileOptions) -> Sheet:
    """The sheet that the user named, or the only one with orders."""
    try:
        workbook = CalamineWorkbook.from_filelike(file)
        if options.sheet is not None:
            if options.sheet not in workbook.sheet_names:
                raise InputError(f"There is no sheet {options.sheet!r}, only {workbook.sheet_names}.")
            return Sheet(workbook, options.sheet)
        sheets = [
            Sheet(workbook, sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except CalamineError as error:
        raise InputError(f"The workbook cannot be read: {error}.") from error
    sheets = [sheet for sheet in sheets if sheet.head]
    sheets = [sheet for sheet in sheets if any(is_header(row, options) for row in sheet.head)] or sheets
    if not sheets:
        raise InputError("The file is empty.")
    if len(sheets) > 1:
        names = ", ".join(repr(sheet.name) for sheet in sheets)
        raise InputError(f"The sheets {names} could each hold the orders. Choose one with --sheet.")
    return sheets[0]


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return "#ERROR!"
    return number_text(cell) if isinstance(cell, float) else str(cell)
