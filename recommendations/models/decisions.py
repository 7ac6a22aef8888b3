"""What a merchant decided. Keyed by products, not by rule rows, so that it outlives every run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple

from django.core.exceptions import ValidationError
from django.db import models, router, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.models.decision_kinds import Effect, Kind, Side, kind_choices
from recommendations.models.fields import KEY_LENGTH, KeyField, KeysField, escape_key, join_keys
from recommendations.models.publication import Publication
from recommendations.models.schedule import Schedule, years_later

LEAST_FACTOR, GREATEST_FACTOR = 0.01, 100


class RuleKey(NamedTuple):
    """A rule by its products. Decisions, forms and links name rules so, as a rule's row goes with its run."""

    antecedent: tuple[str, ...]  # sorted
    consequent: str

    def __str__(self) -> str:
        return join_keys(self.antecedent) + escape_key(self.consequent) + "|"

    @classmethod
    def of(cls, rule: Any) -> "RuleKey":
        return cls(tuple(sorted(rule.antecedent)), rule.consequent)


@contextmanager
def _taking_effect() -> Iterator[None]:
    with transaction.atomic(router.db_for_write(Publication)):
        Publication.renew()
        yield


class DecisionQuerySet(models.QuerySet[Any]):
    """Every way of changing decisions takes effect at once, bulk ways included."""

    def update(self, **changes: Any) -> int:
        with _taking_effect():
            return super().update(**changes)

    def delete(self) -> tuple[int, dict[str, int]]:
        with _taking_effect():
            return super().delete()

    def bulk_create(self, objs: Iterable[Any], *args: Any, **kwargs: Any) -> list[Any]:
        with _taking_effect():
            return super().bulk_create([decision.complete() for decision in objs], *args, **kwargs)

    def current(self) -> "DecisionQuerySet":
        """Those whose dates include this moment."""
        now = timezone.now()
        yearly = Decision.objects.using(self.db).filter(yearly=True)
        in_season = [decision.pk for decision in yearly if decision.is_current(now)]
        started = models.Q(starts_at=None) | models.Q(starts_at__lte=now)
        not_ended = models.Q(ends_at=None) | models.Q(ends_at__gt=now)
        return self.filter(started & not_ended | models.Q(pk__in=in_season))


class DecisionManager(models.Manager[Any]):
    def get_queryset(self) -> DecisionQuerySet:
        decisions = DecisionQuerySet(self.model, using=self._db)
        return decisions if self.model is Decision else decisions.filter(kind__in=self.model.KINDS)

    def current(self) -> DecisionQuerySet:
        return self.get_queryset().current()


class Decision(models.Model):
    """`antecedent` says on which pages it holds, and `consequent` what it acts on.

    Both hold keys. Whether they are those of products, categories or words depends on the `Kind`.
    """

    Kind = Kind
    KINDS: ClassVar[tuple[Any, ...]] = tuple(Kind)

    kind = models.CharField(_("decision"), max_length=20, choices=kind_choices)
    antecedent = KeysField(_("for"), blank=True, default=tuple)
    consequent = KeyField(_("suggested product"), max_length=KEY_LENGTH, db_index=True)
    position = models.PositiveSmallIntegerField(_("position"), default=1)
    # What a boost multiplies a score by. For the margin control, the power to which a margin is raised.
    factor = models.FloatField(_("factor"), default=1)
    starts_at = models.DateTimeField(_("from"), null=True, blank=True)
    ends_at = models.DateTimeField(_("until"), null=True, blank=True)
    yearly = models.BooleanField(_("every year"), default=False)
    channel = KeyField(_("channel"), max_length=KEY_LENGTH, blank=True, default="")  # empty for all
    decided_by = models.CharField(_("decided by"), max_length=255, blank=True)
    decided_at = models.DateTimeField(_("decided"), default=timezone.now)

    # The first product of the antecedent, by which a page finds its decisions. Empty if there is none.
    lead = KeyField(max_length=KEY_LENGTH, db_index=True, editable=False)
    # A digest of the kind, the keys and the channel, which together can be too long for a unique index.
    subject = models.CharField(max_length=64, unique=True, editable=False)

    objects = DecisionManager()
    label = ""  # the admin puts the products' names here, for a whole page at once

    class Meta:
        default_permissions = ()  # each proxy below has its own
        verbose_name = _("decision")
        verbose_name_plural = _("decisions")

    def __str__(self) -> str:
        return self.label or f"{self.kind_label}: {', '.join(self.antecedent)} → {self.consequent}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.complete()
        with _taking_effect():
            super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with _taking_effect():
            return super().delete(*args, **kwargs)

    def clean(self) -> None:
        start, end = self.starts_at, self.ends_at
        if start and end and end <= start:
            raise ValidationError({"ends_at": _("The end must come after the start.")})
        if self.yearly and not (start and end and end <= years_later(start, 1)):
            raise ValidationError({"yearly": _("That needs a start and an end, at most a year apart.")})
        if not LEAST_FACTOR <= self.factor <= GREATEST_FACTOR:
            limits = {"least": LEAST_FACTOR, "greatest": GREATEST_FACTOR}
            raise ValidationError({"factor": _("Give a factor from %(least)s to %(greatest)s.") % limits})

    def complete(self) -> "Decision":
        """Fill in what follows from the other fields."""
        self.kind = str(self.kind or self.KINDS[0])
        self.antecedent = tuple(sorted(map(str, self.antecedent)))
        self.lead = min(self.antecedent, default="") if self.given_side is Side.PRODUCT else ""
        kind = f"{self.kind}@{escape_key(self.channel)}" if self.channel else self.kind
        self.subject = sha256(f"{kind}{join_keys(self.antecedent)}{self.consequent}".encode()).hexdigest()
        return self

    def as_kind(self, kind: str) -> "Decision":
        """Another kind of decision on the same products and channel, unsaved."""
        keys = {"antecedent": self.antecedent, "consequent": self.consequent, "channel": self.channel}
        return Decision(kind=kind, **keys).complete()

    @property
    def effect(self) -> Effect:
        return Kind(self.kind).effect

    @property
    def given_side(self) -> Side:
        return Kind(self.kind).given

    @property
    def target_side(self) -> Side:
        return Kind(self.kind).target

    @property
    def is_about_categories(self) -> bool:
        return Side.CATEGORY in (self.given_side, self.target_side)

    @property
    def hides(self) -> bool:
        """Whether it bars its products from every page, where a block bars them from some."""
        return self.effect is Effect.BAR and self.given_side is Side.ALL

    @property
    def kind_label(self) -> str:
        if self.effect is Effect.BOOST and self.kind != Kind.MARGIN and self.factor < 1:
            return str(_("Category buried") if self.is_about_categories else _("Buried"))
        return str(Kind(self.kind).label)

    @property
    def stamp(self) -> str:
        """Changes whenever it is decided anew, so that a page can say which decision it showed."""
        return f"{self.pk}@{self.decided_at.timestamp()}"

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.starts_at, self.ends_at, self.yearly)

    def is_current(self, now: datetime) -> bool:
        return self.schedule.includes(now)


# Each proxy is a group of kinds with its own permissions. The first kind is its default.


class Review(Decision):
    """A rule may have one of each kind. A block then outweighs the approval."""

    KINDS = (Kind.APPROVE, Kind.BLOCK)
    CHOICES = {kind.value: kind.label for kind in KINDS}

    class Meta:
        proxy = True
        verbose_name = _("rule decision")
        verbose_name_plural = _("rule decisions")


class HiddenProduct(Decision):
    KINDS = (Kind.HIDE,)

    class Meta:
        proxy = True
        verbose_name = _("never-suggested product")
        verbose_name_plural = _("never-suggested products")


class Pin(Decision):
    KINDS = tuple(kind for kind in Kind if kind.effect is Effect.PIN)

    class Meta:
        proxy = True
        verbose_name = _("pin")
        verbose_name_plural = _("pins")


class Boost(Decision):
    KINDS = tuple(kind for kind in Kind if kind.effect is Effect.BOOST)

    class Meta:
        proxy = True
        verbose_name = _("boost")
        verbose_name_plural = _("boosts")


class CategoryDecision(Decision):
    """Blocks of whole groups of products: categories, or those with a word in their names."""

    KINDS = tuple(
        kind for kind in Kind if kind.effect in (Effect.BAR, Effect.MUTE) and kind.target is not Side.PRODUCT
    )

    class Meta:
        proxy = True
        verbose_name = _("category decision")
        verbose_name_plural = _("category decisions")


PROXY_OF: dict[str, type[Decision]] = {
    kind: proxy for proxy in (Pin, Boost, HiddenProduct, CategoryDecision, Review) for kind in proxy.KINDS
}


class MarginTrial(models.Model):
    """What one step of the margin control would have done on the shop's latest orders. A run measures it."""

    power = models.FloatField(unique=True)  # the step
    cases = models.PositiveIntegerField()  # orders for which a list was made
    hits = models.PositiveIntegerField()  # lists that held another product of their order
    margin = models.FloatField()  # the sum of those products' margins
    measured_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.hits} of {self.cases} at {self.power}"
