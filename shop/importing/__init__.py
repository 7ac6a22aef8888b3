"""Load an order file into the shop: all of it or none, and no order twice."""

from shop.importing.run import ImportSummary, import_orders

__all__ = ["ImportSummary", "import_orders"]
