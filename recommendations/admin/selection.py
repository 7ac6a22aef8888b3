"""The rules that match a merchant's filters, found without reading millions of rows twice."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Case, F, Lookup, Q, Value, When
from django.db.models.lookups import Regex
from django.db.models.sql.compiler import SQLCompiler
from numpy.typing import NDArray

from recommendations.admin import stored
from recommendations.admin.comparison import changes
from recommendations.admin.filters import LONGEST, METRICS
from recommendations.expressions import KeyIn, among
from recommendations.models import MiningRun, Review, Rule
from recommendations.models.fields import escape_key
from recommendations.models.rules import RuleQuerySet

COUNTED = 10_000  # matches are counted this far, which is also the most that one decision takes in
TOP = 2_000
FEW_PRODUCTS = 4  # up to which looking for each in turn beats splitting every antecedent
NARROWING = ("product", "rule", "decision", "length", "min_count", *(f"min_{name}" for name in METRICS))


class AntecedentHasAny(Lookup):
    """One pass over each antecedent, however many keys there are."""

    prepare_rhs = False

    def __init__(self, keys: Sequence[str]) -> None:
        super().__init__(F("antecedent"), tuple(map(escape_key, keys)))

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        column, _ = compiler.compile(self.lhs)
        if connection.vendor == "sqlite":
            parts = f"""json_each('[' || replace(json_quote({column}), '|', '","') || ']') AS part"""
        elif connection.vendor == "postgresql":
            parts = f"unnest(string_to_array({column}, '|')) AS part(value)"
        else:
            pattern = Value(rf"\|({'|'.join(map(re.escape, self.rhs))})\|")
            return Regex(self.lhs, pattern).as_sql(compiler, connection)
        (wanted, values), _ = among("part.value", Rule._meta.get_field("lead"), self.rhs, connection)
        return f"EXISTS (SELECT 1 FROM {parts} WHERE {wanted})", values


def with_any_product(keys: Sequence[str], *longer: Q) -> Q:
    """For rules and decisions alike. `longer` picks out, cheaply, those with more than a lead to look at."""
    return Q(KeyIn("consequent", keys)) | Q(KeyIn("lead", keys)) | Q(*longer, AntecedentHasAny(keys))


class Selection:
    """`wanted` is the cleaned data of `RuleFilters`; `found` holds the products that its search found."""

    def __init__(
        self,
        run: MiningRun,
        baseline: MiningRun | None,
        wanted: Mapping[str, Any],
        found: Sequence[str] | None = None,
    ) -> None:
        self._wanted, self._found = wanted, found
        self._filtered = found is not None or any(map(wanted.get, NARROWING))
        self.run = run
        self._changed: NDArray[np.int64] | None = None
        if wanted.get("change") == "dropped":
            self._changed = changes(run, baseline).dropped if baseline else np.empty(0, np.int64)
            self.run = baseline or run
        elif wanted.get("change") and baseline:
            self._changed = changes(run, baseline).added

    @cached_property
    def count(self) -> int | None:
        """None where more match than are worth counting."""
        if not self._filtered:
            return self.run.rule_count if self._changed is None else len(self._changed)
        return len(self._some) if len(self._some) <= COUNTED else None

    def rows(self, start: int, stop: int) -> list[Rule]:
        if not self._filtered and not self._wanted.get("order"):
            ids = self.run.rule_ids if self._changed is None else self._changed
            return list(stored.numbered(ids[start:stop]).order_by("pk"))
        costly = self._found or self._wanted.get("decision") == "none"
        if costly and self._wanted.get("order") and self.count is None:
            # Where many match, the page is likely among the run's top rules: try the filter on those alone.
            top = stored.within(self.run.rule_ids).order_by(*self._order).values_list("pk", flat=True)[:TOP]
            rules = list((self.ordered() & stored.numbered(top))[start:stop])
            if len(rules) == stop - start:
                return rules
        return list(self.ordered()[start:stop])

    def ordered(self) -> RuleQuerySet:
        rules = stored.numbered(self._some) if self._filtered and self.count is not None else self._matching
        return rules.order_by(*self._order)

    @cached_property
    def _order(self) -> list[Any]:
        """Unless told otherwise, a long list is as written, bestsellers first, which costs nothing."""
        if order := self._wanted.get("order"):
            metric, infinite = F(order.lstrip("-")), True if order.endswith("conviction") else None
            falling = order.startswith("-")
            return [metric.desc(nulls_first=infinite) if falling else metric.asc(nulls_last=infinite), "pk"]
        if product := self._wanted.get("product"):  # as on its page: its own rules first, from the best
            return [Case(When(antecedent=(product,), then=0), default=1), "-score", "pk"]
        return ["-score", "pk"] if self._found and self.count is not None else ["pk"]

    @cached_property
    def _some(self) -> list[int]:
        return list(self._matching.values_list("pk", flat=True)[: COUNTED + 1])

    @cached_property
    def _matching(self) -> RuleQuerySet:
        wanted = self._wanted
        rules = self._within_reach().filter(*self._thresholds())
        if wanted.get("product"):
            rules = rules.about(wanted["product"])
        if self._found and len(self._found) <= FEW_PRODUCTS:
            rules &= reduce(or_, map(Rule.objects.all().about, self._found))
        elif self._found:
            rules = rules.filter(with_any_product(self._found, Q(length__gt=2)))
        if decision := wanted.get("decision"):
            rules = rules.decided(None if decision == "none" else decision)
        return rules.none() if self._found == [] else rules

    def _within_reach(self) -> RuleQuerySet:
        """By the index or by primary key where the filters allow; otherwise the whole run."""
        wanted = self._wanted
        if rule := wanted.get("rule"):
            rules = stored.filed_under(self.run, rule.antecedent).filter(**rule._asdict())
        elif wanted.get("decision") in Review.KINDS:
            decided = Review.objects.filter(kind=wanted["decision"]).values_list("antecedent", flat=True)
            rules = stored.filed_under(self.run, set().union(*decided.distinct()))
        elif self._changed is None:
            return stored.within(self.run.rule_ids)
        else:
            return stored.part_of(self.run, self._changed)
        return rules if self._changed is None else rules & stored.part_of(self.run, self._changed)

    def _thresholds(self) -> list[Q]:
        wanted, conditions = self._wanted, []
        for name, scale in {"count": 1, "support": 100, "confidence": 100, "lift": 1}.items():
            if least := wanted.get(f"min_{name}"):
                conditions.append(Q((f"{name}__gte", float(least / scale))))
        if least := wanted.get("min_conviction"):
            conditions.append(Q(conviction__gte=float(least)) | Q(conviction=None))
        if length := int(wanted.get("length") or 0):
            conditions.append(Q(length__gte=length) if length == LONGEST else Q(length=length))
        return conditions
