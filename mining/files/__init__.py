"""Merchants' order files, read as sold lines or refused.

formats (UTF-8) -> tables (rows) -> detection (layout) -> cells (lines) -> sales, orders -> reader
"""

from mining.files.options import FileOptions, UnclearFileError, add_file_arguments, file_options
from mining.files.reader import Lines, OrderFile

__all__ = ["FileOptions", "Lines", "OrderFile", "UnclearFileError", "add_file_arguments", "file_options"]
