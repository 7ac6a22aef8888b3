"""The order files that merchants have, read as sold lines or refused.

any format (formats) -> rows (tables) -> a proposed layout (detection) -> lines (cells, lists)
-> checked against the data (sales, values, orders) -> OrderFile (reader)
"""

from mining.files.options import FileOptions, UnclearFileError, add_file_arguments, file_options
from mining.files.reader import Lines, OrderFile

__all__ = ["FileOptions", "Lines", "OrderFile", "UnclearFileError", "add_file_arguments", "file_options"]
