"""A file's order lines as text, whatever its layout, and which of them are still held to be sales."""

import json
import re
from ast import literal_eval
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from mining.files.columns import Column, Mask, Numbers, clean, to_arrow
from mining.files.evidence import BRACKETED, MISSING, NOT_BOUGHT, TEXT, YES, kind, mostly
from mining.files.headings import ITEM_ROLES, Layout, cell, key, meaning, name_of, rows_from
from mining.files.options import Choices, FileOptions, UnclearFileError
from mining.files.tables import Table

Item = dict[str, str]  # text by role
_Batch = tuple[Numbers, list[Column]]
_ITEM_FIELDS = (*ITEM_ROLES, "quantity", "price", "total", "category")
_ELEMENT = re.compile(r""""([^"]*)"|'([^']*)'(?![^,\s])|(?:None|null|NULL|nan)\b|([^,\s][^,]*)""")
# A line packed into a cell: "name:Kettle|sku:007|quantity:1", or "Product SKU: 007, Product Qty: 1".
_PACKED = r"(?i)(?=\w[\w ]*:)(?:.*[|,] ?)?(?:product )?(?:quantity|qty):.*"
_FORMS = ("N ?(?:× ?|[xX*] )@", "@(?: ?[×*]| [xX]) ?N", r"@ ?\((?i:x|qty:? ?)?Nx?\)", "@ ?[:=] ?N", "N @")
_PARTS = str.maketrans({"N": r"(?P<quantity>-?\d+(?:\.\d+)?)", "@": "(?P<name>.+?)"})
_COUNTED = [re.compile(form.translate(_PARTS)) for form in _FORMS]  # the ways to write "2× Lamp"
_MARKS, _RARE_MARKS = "\n|;,", "+/ "
_SEVERAL = ("order", "shop", "status", "returned", "void")  # of other roles, only the best column counts


class Cells:
    """The product columns are not cleaned yet: a line break in them may end an item of a list."""

    def __init__(self, table: Table, layout: Layout, progress: Callable[[float], object]) -> None:
        self.layout, skip = layout, layout.top + bool(layout.header)
        self.body = rows_from(table.head, skip)  # the first rows below the header
        self.left_out: Counter[str] = Counter()  # lines, by reason
        self.notes: list[str] = []  # what the user should know of the reading
        roles = {role: at if role in _SEVERAL else at[:1] for role, at in layout.roles.items()}
        roles.pop("ignore", None)
        positions = sorted(set(chain(*roles.values())))
        numbers, batches = [], []
        for rows, columns in _batches(table, layout, skip, positions):
            numbers.append(rows)
            batches.append(columns)
            progress(table.file.tell() / table.size)
        self.rows = np.concatenate(numbers)  # each line's row in the file
        self.kept: Mask = np.ones(len(self.rows), bool)
        found = {}
        for at in positions:
            found[at] = Column.concatenate([each.pop(0) for each in batches], at)
            progress(1)
        self.columns = {role: [found[at] for at in roles[role]] for role in roles}
        self.clean(*roles.keys() - ITEM_ROLES)
        if layout.kind != "lines":
            self["name"] = Column.concatenate([each.pop() for each in batches])
        if layout.kind == "one-hot":
            flags = Column.concatenate([each.pop() for each in batches]).cleaned()
            self["quantity"] = flags.map(lambda text: "1" if kind(text) == YES else text)
            if (wrong := flags.where(lambda text: kind(text) == TEXT)).any():
                flags = replace(flags, position=layout.header.index(self["name"][wrong.argmax()]))
                self.refuse(flags, wrong, "is not 0, 1, true, false or a quantity.")

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return (self.of(role) or [Column(np.zeros(len(self.rows), np.int16), to_arrow([""]))])[0]

    def __setitem__(self, role: str, column: Column) -> None:
        self.columns[role] = [column]

    def of(self, *roles: str) -> list[Column]:
        return [column for role in roles for column in self.columns.get(role, [])]

    def clean(self, *roles: str) -> None:
        self.columns |= {role: [each.cleaned() for each in self.of(role)] for role in roles if role in self}

    def headings(self, *columns: Column) -> str:
        return " + ".join(self.layout.heading(column.position) for column in columns)

    def names(self, *columns: Column) -> list[str]:
        """What to give an option so that it means these columns."""
        return [name_of(self.layout.header, column.position) for column in columns]

    def leave_out(self, lines: Mask, reason: str) -> None:
        if count := np.count_nonzero(lines & self.kept):
            self.left_out[reason] += int(count)
            self.kept &= ~lines

    def leave_out_by(self, reasons: Column, wording: str) -> None:
        for reason in filter(None, reasons.values):
            self.leave_out(reasons.where(reason.__eq__), wording.format(reason))

    def refuse(self, column: Column, lines: Mask, problem: str, choices: Choices | None = None) -> None:
        """Raise for the first of `lines` that is kept, if there is one."""
        if (lines := lines & self.kept).any():
            raise self.refusal(column, int(lines.argmax()), problem, choices)

    def refusal(self, column: Column, line: int, problem: str, choices: Choices | None) -> UnclearFileError:
        place = f"Row {self.rows[line]}, column {self.headings(column)}"
        shown = repr(column[line][:60]) if column[line] else "the empty cell"
        return UnclearFileError(f"{place}: {shown} {problem}", choices)

    def parse(self, role: str, column: Column, convert: Callable[[str], float]) -> Numbers:
        """A number for each of the column's texts, or NaN. `convert` raises with the end of a sentence."""
        numbers, sold = np.full(len(column.values), np.nan), column.take(self.kept)
        option = f"{role}_column"
        ignoring: Choices = {"it can be ignored": {option: "none"}} if hasattr(FileOptions, option) else {}
        for code, text in enumerate(column.values):
            try:
                numbers[code] = np.nan if text.lower() in MISSING else convert(text)
            except ValueError as error:
                if sold.used[code]:
                    shown = self[role] if role == "date" else column  # dates come here by the hour
                    self.refuse(shown, column.codes == code, str(error), getattr(error, "choices", ignoring))
        return numbers


def _batches(table: Table, layout: Layout, skip: int, wanted: list[int]) -> Iterator[_Batch]:
    """Each line's row, and its columns. Where a row is a basket, its product comes last."""
    header, lines, one_hot = layout.header, layout.kind == "lines", layout.kind == "one-hot"
    width = len(header) or max(map(len, table.head)) if lines or one_hot else 0
    for above, columns, rows in table.batches(skip, width, wanted, whole=not lines):
        if lines:
            yield np.arange(above + 1, above + 1 + len(columns[0]), dtype=np.int32), columns
            continue
        texts, starts = Column.of(rows.flatten()), np.from_dlpack(rows.offsets)
        said = texts.map(lambda text: kind(clean(text)) if one_hot else clean(text))
        cells = np.flatnonzero(~said.where((NOT_BOUGHT if one_hot else table.padding).__contains__))
        row = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(starts))[cells]
        position = cells + starts[0] - starts[row]
        # Numbered headings may stop short of the longest basket.
        keep = np.isin(position, layout.slots) | (position >= len(header))
        keep &= ~np.isin(position, list(chain(*layout.roles.values())))
        columns = [column.take(row[keep]) for column in columns] + [texts.take(cells[keep]).compact()]
        yield row[keep] + (above + 1), columns + ([Column.of(header).take(position[keep])] if one_hot else [])


def split_lists(cells: Cells, options: FileOptions) -> None:
    """Give each product that a cell lists a line of its own."""
    columns = [column.only(cells.kept) for column in cells.of(*ITEM_ROLES)]
    column = max(columns, key=lambda column: bool(column.filled().any())).compact()
    if cells.layout.kind == "one-hot" or (lists := _lists(cells, column, options)) is None:
        return
    sizes = np.array(list(map(len, lists)), int)
    lines = np.repeat(np.arange(len(column)), counts := sizes[column.codes])
    picks = (np.cumsum(sizes)[column.codes] - np.cumsum(counts))[lines] + np.arange(len(lines))
    cells.rows, cells.kept = cells.rows[lines], cells.kept[lines]
    cells.layout = replace(cells.layout, kind="baskets")
    of_order = {role: found for role, found in cells.columns.items() if role not in _ITEM_FIELDS}
    cells.columns = {role: [each.take(lines) for each in found] for role, found in of_order.items()}
    items = _with_quantities(list(chain.from_iterable(lists)))
    for role in {"name", *chain.from_iterable(items)}:
        cells[role] = Column.of((item.get(role, "") for item in items), column.position).take(picks)


def _lists(cells: Cells, column: Column, options: FileOptions) -> list[list[Item]] | None:
    """The products of each distinct cell, or None if the cells are single products."""
    texts, mark, sample = column.values, options.item_separator, list(map(clean, column.values[:300]))
    if options.layout == "lines" and not mark:
        return None
    if mostly(_PACKED, sample, 0.5):
        return [_packed(clean(text)) for text in texts]
    if mostly(BRACKETED, sample):
        mark = mark or next((each for each in ";|" if mostly(f".*[{each}].*", sample, 0.3)), ",")
        return [_bracketed(text.strip().replace(mark, ",")) for text in texts]
    if mostly(_COUNTED[0].pattern, sample) and (mark or "quantity" not in cells):
        gap = rf"[{re.escape(mark or _MARKS)}]\s*(?=-?[\d.]+ ?(?:×|[xX*] ))"  # a name may hold a comma too
    elif mark := mark or _separator(cells, column, options):
        gap = re.escape(mark)
    elif mostly(_COUNTED[1].pattern, sample) and "quantity" not in cells:
        gap = "\0"  # lists of one
    else:
        return None
    return [[{"name": part} for part in re.split(gap, text) if part.strip()] for text in texts]


def _separator(cells: Cells, column: Column, options: FileOptions) -> str | None:
    """The mark that leaves the fewest products, if its reading holds. Refuses where both readings do."""
    texts, filled = set(map(str.strip, column.values)) - {""}, column.filled()
    lines = cells.layout.kind == "lines"
    unique = all(order.count(filled) == np.count_nonzero(filled) for order in cells.of("order", "id")[:1])
    whole = unique and bool(np.diff(cells.rows).all())
    marks = [mark for mark in _MARKS + _RARE_MARKS * bool(whole and lines) if mark in "".join(texts)]
    if not marks or (options.layout and not whole):
        return None
    parts = {mark: Counter(part.strip() for text in texts for part in text.split(mark)) for mark in marks}
    mark = min(marks, key=lambda mark: (mark in _RARE_MARKS, len(parts[mark])))
    listing = sorted(text for text in texts if mark in text)
    combined = sum(texts.issuperset(map(str.strip, text.split(mark))) for text in listing)
    likely = 5 * len(listing) >= len(texts) and 2 * combined >= len(listing)
    if whole and mark in _MARKS:
        plural = re.search(r"(?i)^$|s\b|list|basket", cell(cells.layout.header, column.position))
        if (plural or options.layout) and (max(parts[mark].values()) > 1 or len(texts) < 4):
            return mark
        likely = combined > 0 or 3 * len(listing) >= len(texts)
    if likely or (whole and 2 * len(texts) > max(filled.sum(), 4 * len(parts[mark]))):
        single = {"layout": "lines", "item_column": cells.names(column)[0]}
        choices: Choices = {"cells are lists": {"item_separator": mark}}
        choices["each cell is one product"] = single if lines else {"layout": "baskets"}
        raise UnclearFileError(f"A cell such as {listing[0][:60]!r} may list several products.", choices)
    return None


def _packed(text: str) -> list[Item]:
    """A line begins where the first field comes again."""
    mark = r"\|" if "|quantity:" in text else "[|,] ?"
    packs = re.split(f"[;|] ?(?={re.escape(text.partition(':')[0])}:)", text)
    fields = (re.findall(rf"(?:^|{mark})([\w ]+):(.*?)(?={mark}[\w -]+:|$)", pack) for pack in packs)
    return [_item(dict(reversed(each)) or text) for each in fields]  # with no fields, it is a name


def _bracketed(text: str) -> list[Item]:
    """A list as JSON, Python, NumPy, R or PostgreSQL writes it; its elements may be objects or pairs."""
    inner = re.sub(r"(?s)^(?:\w+\([\[{](.*)[\]}]\)|\w*[\[{(](.*)[\]})])$", r"\1\2", text).strip()
    if re.match(r"""(?s)[\[{(]|"[^"]*" ?:|'[^']*' ?:|.*\\""", inner):
        for parse in (json.loads, literal_eval):
            with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
                if isinstance(value := parse(text), dict):  # one product, or a quantity for each
                    value = [value] if _item(value).keys() & ITEM_ROLES else value.items()
                return [_item(element) for element in value if element is not None]
    names = inner.split() if re.fullmatch(r"[\d\s]+", inner) else map("".join, _ELEMENT.findall(inner))
    return [{"name": name} for name in names if name]


def _item(value: Any) -> Item:
    if isinstance(value, list | tuple) and len(value) > 1 and isinstance(value[1], int | float):
        return {"name": str(value[0]), "quantity": str(value[1])}
    if not isinstance(value, dict):
        return {"name": str(value)}
    names = {name: key(f"line{name}" if name == "total" else str(name)) for name in value}
    fields = [(meaning(names[name]), str(text)) for name, text in value.items() if text is not None]
    item = {role: text.strip() for (_, role), text in sorted(fields, reverse=True)}
    if "id" in item and item.keys().isdisjoint(ITEM_ROLES):  # beside a name it is often the line's own
        item["product_id"] = item["id"]
    return {role: item[role] for role in _ITEM_FIELDS if role in item}


def _with_quantities(items: list[Item]) -> list[Item]:
    """Take "2× Lamp" apart if all names are written so, or if most then meet the same product without."""
    names = {clean(item["name"]) for item in items if item.keys() == {"name"}}
    for form in _COUNTED:
        found = {name: match.groupdict() for name in names if (match := form.fullmatch(name))}
        plain = {item["name"] for item in found.values()}
        counted = form in _COUNTED[:2] or any(item["quantity"] == "1" for item in found.values())
        if 2 * len(plain & names) > len(plain) or (counted and len(found) > 0.9 * len(names)):
            return [found.get(clean(item.get("name", "")), item) for item in items]
    return items
