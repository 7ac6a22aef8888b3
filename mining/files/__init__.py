"""The order files that merchants have, read into baskets or order lines.

bytes (unpacking) -> table (text, workbook, parquet) -> layout (detection) -> cells (extraction)
-> sold lines (reader, with sales, dates and amounts) -> Baskets (baskets)
"""

from mining.files.baskets import read_baskets, to_baskets
from mining.files.options import FileOptions, add_file_arguments, file_options
from mining.files.reader import Lines, OrderFile

__all__ = [
    "FileOptions",
    "Lines",
    "OrderFile",
    "add_file_arguments",
    "file_options",
    "read_baskets",
    "to_baskets",
]
