"""Load an order file into the shop: all of it or none, and no order twice."""

from shop.importing.run import Summary, import_orders

__all__ = ["Summary", "import_orders"]
