"""Gather a file's lines into `Baskets`."""

from collections import defaultdict
from itertools import count
from os import PathLike
from typing import Any

import numpy as np

from mining.baskets import Baskets
from mining.files.reader import OrderFile


def read_baskets(path: str | PathLike[str], **options: Any) -> Baskets:
    """The sold baskets of an order file, oldest first. The options are the fields of `FileOptions`."""
    with OrderFile(path, **options) as file:
        return to_baskets(file)


def to_baskets(file: OrderFile) -> Baskets:
    order_index: defaultdict[str, int] = defaultdict(count().__next__)
    item_index: defaultdict[str, int] = defaultdict(count().__next__)
    batches = [
        (
            lines.order.array(order_index.__getitem__, np.int32),
            lines.item.array(item_index.__getitem__, np.int32),
            lines.time,
        )
        for lines in file
    ]
    orders, items, times = map(np.concatenate, zip(*batches, strict=True))
    placed = np.full(len(order_index), np.nan)
    np.fmin.at(placed, orders, times)
    dated = ~np.isnan(placed)
    # An order with no date stays beside the one above it.
    placed = placed[np.maximum.accumulate(np.where(dated, np.arange(len(placed)), dated.argmax()))]
    baskets = Baskets.from_lines(orders, items, placed[orders] if dated.any() else None)
    names = list(item_index)
    return Baskets(baskets.starts, baskets.codes, [names[code] for code in baskets.items], baskets.times)
