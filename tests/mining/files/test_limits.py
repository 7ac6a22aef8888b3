import gzip
import zipfile

import openpyxl
import pytest

from mining.errors import InputError
from tests.mining.files.samples import contents

ROWS = b"a,b\n" * 50_000


def test_a_file_past_the_limit_is_refused_unread(saved):
    path = saved("")
    with path.open("wb") as file:
        file.truncate(2 * 2**30 + 1)
    with pytest.raises(InputError, match="limit of 2 GiB"):
        contents(path)


@pytest.mark.slow
def test_the_limit_on_compression(saved, tmp_path):
    rows = b"a,b\n" * 17_000_000
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", rows)
    understated = gzip.compress(rows) + gzip.compress(b"a,b\n")  # the trailer tells of the last part alone
    for path in (saved(understated), tmp_path / "a.xlsx"):
        with pytest.raises(InputError, match="500 times"):
            contents(path)


def test_an_endless_row(saved):
    with pytest.raises(InputError, match="row of more than 1 MiB"):
        contents(saved("a," * 2**20))


def test_a_sheet_with_a_cell_in_the_far_corner(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "a"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="limit"):
        contents(tmp_path / "a.xlsx")


def test_a_download_that_was_cut_short(saved):
    with pytest.raises(InputError, match="cannot be unpacked"):
        contents(saved(gzip.compress(ROWS)[:-20]))
