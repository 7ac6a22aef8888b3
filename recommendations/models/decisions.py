"""What a merchant decided. Keyed by products, not by rule rows, so that it outlives every run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple

from django.db import models, router, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.models.fields import KEY_LENGTH, KeyField, KeysField, escape_key, join_keys
from recommendations.models.publication import Publication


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


class DecisionManager(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        decisions = DecisionQuerySet(self.model, using=self._db)
        return decisions if self.model is Decision else decisions.filter(kind__in=self.model.KINDS)


class Decision(models.Model):
    """`antecedent` and `consequent` hold the keys of products or, for the last two kinds, of categories."""

    class Kind(models.TextChoices):
        APPROVE = "approve", _("Approved")
        BLOCK = "block", _("Blocked")
        HIDE = "hide", _("Never suggested")
        PIN = "pin", _("Pinned")
        BLOCK_CATEGORY = "block_category", _("Blocked between categories")
        HIDE_CATEGORY = "hide_category", _("Category never suggested")

    KINDS: ClassVar[tuple[str, ...]] = tuple(Kind)
    HIDING = (Kind.HIDE, Kind.HIDE_CATEGORY)  # these have no antecedent

    kind = models.CharField(_("decision"), max_length=20, choices=Kind)
    antecedent = KeysField(_("for"), blank=True, default=tuple)
    consequent = KeyField(_("suggested product"), max_length=KEY_LENGTH, db_index=True)
    position = models.PositiveSmallIntegerField(_("position"), default=1)
    starts_at = models.DateTimeField(_("from"), null=True, blank=True)
    ends_at = models.DateTimeField(_("until"), null=True, blank=True)
    decided_by = models.CharField(_("decided by"), max_length=255, blank=True)
    decided_at = models.DateTimeField(_("decided"), default=timezone.now)

    # The product that it is filed under; empty for what is hidden, and for decisions on categories.
    lead = KeyField(max_length=KEY_LENGTH, db_index=True, editable=False)
    # One decision for each subject. A digest, as the keys together can be too long for an index.
    subject = models.CharField(max_length=64, unique=True, editable=False)

    objects = DecisionManager()
    label = ""  # the admin puts the products' names here, for a whole page at once

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.label or f"{self.get_kind_display()}: {', '.join(self.antecedent)} → {self.consequent}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.complete()
        with _taking_effect():
            super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with _taking_effect():
            return super().delete(*args, **kwargs)

    def complete(self) -> "Decision":
        """Fill in what follows from the other fields."""
        if len(self.KINDS) == 1:
            self.kind = self.KINDS[0]
        self.antecedent = tuple(sorted(map(str, self.antecedent)))
        self.lead = "" if self.is_about_categories else min(self.antecedent, default="")
        self.subject = sha256(
            f"{self.kind}{join_keys(self.antecedent)}{self.consequent}".encode()
        ).hexdigest()
        return self

    def as_kind(self, kind: str) -> "Decision":
        """Another kind of decision on the same products, unsaved."""
        return Decision(kind=kind, antecedent=self.antecedent, consequent=self.consequent).complete()

    @property
    def is_about_categories(self) -> bool:
        return self.kind in CategoryDecision.KINDS

    @property
    def stamp(self) -> str:
        """Changes whenever it is decided anew, so that a page can say which decision it showed."""
        return f"{self.pk}@{self.decided_at.timestamp()}"

    def is_current(self, now: datetime) -> bool:
        return (not self.starts_at or self.starts_at <= now) and (not self.ends_at or now < self.ends_at)


class Review(Decision):
    """A rule may have one of each kind. The later kind then outweighs the earlier."""

    KINDS = (Decision.Kind.APPROVE, Decision.Kind.BLOCK)
    CHOICES = {kind.value: kind.label for kind in KINDS}

    class Meta:
        proxy = True
        verbose_name = _("rule decision")
        verbose_name_plural = _("rule decisions")


class HiddenProduct(Decision):
    KINDS = (Decision.Kind.HIDE,)

    class Meta:
        proxy = True
        verbose_name = _("never-suggested product")
        verbose_name_plural = _("never-suggested products")


class Pin(Decision):
    KINDS = (Decision.Kind.PIN,)

    class Meta:
        proxy = True
        verbose_name = _("pin")
        verbose_name_plural = _("pins")


class CategoryDecision(Decision):
    KINDS = (Decision.Kind.BLOCK_CATEGORY, Decision.Kind.HIDE_CATEGORY)

    class Meta:
        proxy = True
        verbose_name = _("category decision")
        verbose_name_plural = _("category decisions")
