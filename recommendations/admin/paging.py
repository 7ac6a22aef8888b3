"""Page through a run's rules with one pass over them, since no index holds their measures."""

from functools import cached_property
from typing import Any

from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

MOST_COUNTED = 10_000


class RulePaginator(Paginator):  # type: ignore[type-arg]
    """Its pages hold primary keys, so that the database works out measures for one page's rules alone.

    Counting the matches would take a second pass. So the count stops just past `MOST_COUNTED`, unless the
    page that is wanted lies further on. `total` is the number of rules, if the caller knows it.
    """

    object_list: Any

    def __init__(self, rules: QuerySet[Any], per_page: int, wanted_page: int, total: int | None) -> None:
        super().__init__(rules.values_list("pk", flat=True), per_page)
        self._total = total
        self._reads_first_ids = total is None and wanted_page * per_page <= MOST_COUNTED

    @cached_property
    def _ids(self) -> Any:
        return list(self.object_list[: MOST_COUNTED + 1]) if self._reads_first_ids else self.object_list

    @cached_property
    def count(self) -> int:
        if self._total is not None:
            return self._total
        return len(self._ids) if self._reads_first_ids else self.object_list.count()

    @property
    def has_more(self) -> bool:
        """Whether the count stopped before the last rule."""
        return self._reads_first_ids and self.count > MOST_COUNTED

    def page(self, number: Any) -> Any:
        """A list shrinks as its rules are decided on, so a number past its end gives the last page."""
        number = min(max(number, 1), self.num_pages)
        return Page(self._ids[(number - 1) * self.per_page : number * self.per_page], number, self)


class RuleChangeList(ChangeList):
    """Django's own change list would read a list of one page again, without the paginator."""

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.result_list = self.paginator.page(self.page_num)
