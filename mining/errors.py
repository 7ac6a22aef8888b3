"""What the library raises on purpose."""


class MiningError(Exception):
    """The base of every error below."""


class InputError(MiningError, ValueError):
    """The baskets or a setting cannot be used; the message says why."""


class BudgetExceededError(MiningError):
    """A search stopped because it would have passed `setting`, such as "max_itemsets"."""

    def __init__(self, message: str, setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting
