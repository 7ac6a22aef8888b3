"""The library's keywords as flags, for `alsobought` and for the management commands."""

from mining.flags import Flags
from mining.metrics import MEASURES

_RELATIONS = {
    "has": "holds it; repeatable",
    "lacks": "does not hold it; repeatable",
    "from": "holds only these; repeatable",
}

THRESHOLDS: Flags = {
    "min_support": {"type": float, "help": "least share of the orders"},
    "min_count": {"type": int, "help": "least number of orders, instead of a share"},
    "min_confidence": {"type": float, "help": "drop rules below this confidence, from 0 to 1"},
    "min_lift": {"type": float, "help": "drop rules below this lift; above 1 is more often than chance"},
    "max_length": {"type": int, "help": "most items in a rule or itemset"},
}
FREQUENCY: Flags = {
    **{keyword: THRESHOLDS[keyword] for keyword in ("min_support", "min_count", "max_length")},
    "item_support_ratio": {"type": float, "help": "each item needs this share of its own support, if more"},
}
LIMITS: Flags = {
    "max_itemsets": {"type": int, "help": "stop rather than find more itemsets"},
    "max_memory_mb": {"type": float, "help": "stop rather than use more memory"},
    "max_seconds": {"type": float, "help": "stop rather than search for longer"},
    "threads": {"type": int, "help": "default: one for each core"},
}
RULES: Flags = {
    **{keyword: THRESHOLDS[keyword] for keyword in ("min_confidence", "min_lift")},
    "max_consequent_length": {"type": int, "help": "most items in a consequent (default: 1)"},
    **{
        f"{side}_{relation}": {"action": "append", "metavar": "ITEM", "help": f"the {side} {meaning}"}
        for side in ("antecedent", "consequent")
        for relation, meaning in _RELATIONS.items()
    },
    "drop_redundant": {"action": "store_true", "help": "drop rules no more confident than a shorter one"},
    "max_fdr": {"type": float, "help": "keep rules significant at this false discovery rate"},
    "top_k": {"type": int, "help": "keep only this many rules for each antecedent"},
    "top_by": {"choices": MEASURES, "help": "how those are chosen (default: confidence)"},
    "max_rules": {"type": int, "help": "stop rather than keep more rules"},
}
ITEMSETS: Flags = {"kind": {"choices": ("all", "closed", "maximal"), "help": "default: all"}}
