"""Where candidates come from.

A source is a function `(context, wanted) -> Iterable[Candidate]`, best candidate first. `wanted` holds the
values of `Source` that the shelf may show. A source need not check decisions, stock or repeats, and should
be lazy, because most lists end after a few candidates. To use one, list it in `shelves.SHELVES`.
"""
