"""Compose what a shopper sees. A list is made in one pass:

1. `sources` propose candidates, best first, as `shelves` lists them for each kind of shelf.
2. `boosting` reorders the best of them.
3. `selection` takes those that no decision or filter refuses, and that `products` finds on sale.

`compose.compose` does this for all the shelves of a page, with one query for the products.
"""
