"""Spreadsheets: xlsx, and the older xls and ods."""

from collections.abc import Iterator
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mining.errors import InputError
from mining.files.headers import is_header
from mining.files.options import FileOptions
from mining.files.tables import Row, Table


class Sheet(Table):
    def __init__(self, workbook: CalamineWorkbook, name: str) -> None:
        self.name = name
        self._sheet = workbook.get_sheet_by_name(name)
        self._read = 0

    def rows(self) -> Iterator[Row]:
        if self._sheet.height:
            for self._read, row in enumerate(self._sheet.iter_rows(), 1):  # noqa: B020
                yield [cell if type(cell) is str else _text(cell) for cell in row]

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
    # A spreadsheet keeps every number as a float, SKU 71053 too.
    return f"{cell:.0f}" if isinstance(cell, float) and cell.is_integer() else str(cell)
