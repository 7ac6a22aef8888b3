"""Count impressions, clicks, and purchases after a click.

Rendering only signs a token for each suggestion. The browser sends tokens back, and the checkout looks up
that browser's clicks.
"""

from recommendations.tracking.erasing import erase_shopper
from recommendations.tracking.purchases import record_purchase, shopper_reference
from recommendations.tracking.tokens import token

__all__ = ["erase_shopper", "record_purchase", "shopper_reference", "token"]
