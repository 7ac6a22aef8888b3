from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import models, router
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.models.clock import database_now
from recommendations.models.findings import Findings
from recommendations.models.rules import Rule, RuleQuerySet


class MiningRun(models.Model):
    """One attempt to turn the shop's orders into rules."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting for a worker")
        RUNNING = "running", _("Running")
        LIVE = "live", _("Live")
        PREVIOUS = "previous", _("Kept for rollback")
        HELD = "held", _("Held for confirmation")
        DISCARDED = "discarded", _("Discarded")
        RETIRED = "retired", _("Retired")
        UNCHANGED = "unchanged", _("No change in the orders")
        SKIPPED = "skipped", _("Skipped")
        FAILED = "failed", _("Failed")

    class Phase(models.TextChoices):
        READ = "read", _("Reading orders")
        TUNE = "tune", _("Tuning the ranking")
        MINE = "mine", _("Mining rules")
        WRITE = "write", _("Writing rules")
        PUBLISH = "publish", _("Publishing")
        RETIRE = "retire", _("Retiring old rules")

    KEPT = (State.LIVE, State.PREVIOUS, State.HELD)  # finished, and with all their rules
    WITH_RULES = (State.RUNNING, *KEPT)
    MINED = (State.LIVE, State.PREVIOUS, State.HELD, State.DISCARDED, State.RETIRED)
    FINDINGS = (
        *("order_count", "line_count", "product_count", "rule_count", "covered_products", "covered_sales"),
        *("customer_count", "settings", "left_out", "report", "timings", "fingerprint", "phase"),
    )

    state = models.CharField(_("state"), max_length=10, choices=State, default=State.QUEUED, db_index=True)
    phase = models.CharField(_("phase"), max_length=10, choices=Phase, blank=True)
    progress = models.FloatField(_("progress of the phase"), default=0)
    requested_by = models.CharField(_("requested by"), max_length=255, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    started_at = models.DateTimeField(_("started"), null=True, blank=True)
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)
    error = models.TextField(_("why it was not published"), blank=True)

    order_count = models.PositiveBigIntegerField(_("orders"), default=0)
    customer_count = models.PositiveBigIntegerField(_("customers"), default=0)
    line_count = models.PositiveBigIntegerField(_("order lines"), default=0)
    product_count = models.PositiveBigIntegerField(_("products sold"), default=0)
    rule_count = models.PositiveBigIntegerField(_("rules"), default=0)
    covered_products = models.PositiveBigIntegerField(_("products with rules"), default=0)
    covered_sales = models.FloatField(_("share of sales with rules"), default=0)

    settings = models.JSONField(_("settings"), default=dict, blank=True)
    left_out = models.JSONField(_("left out"), default=dict, blank=True)
    report = models.JSONField(_("thresholds, tuning and hit rate"), default=dict, blank=True)
    timings = models.JSONField(_("seconds by phase"), default=dict, blank=True)
    # A digest of everything that the rules were made from.
    fingerprint = models.CharField(max_length=64, blank=True, editable=False)

    class Meta:
        verbose_name = _("mining run")
        verbose_name_plural = _("overview and runs")
        ordering = ("-pk",)

    def __str__(self) -> str:
        return _("Run %(number)s") % {"number": self.pk}

    @property
    def duration(self) -> timedelta | None:
        return self.finished_at - self.started_at if self.finished_at and self.started_at else None

    @property
    def rules(self) -> RuleQuerySet:
        """The same queryset as `Rule.objects`, for this run. It is empty unless the run is kept."""
        return Rule.stored.using(self._state.db).of_run(pk=self.pk, state__in=self.KEPT)

    @property
    def findings(self) -> Findings:
        return Findings.from_json(self.report)

    def note(self, **findings: Any) -> None:
        """Change some of its `findings`, to be stored with the rest."""
        self.report = replace(self.findings, **findings).to_json()

    def advance(self, expected: str, **changes: Any) -> bool:
        """Store changes only if the run is still in the expected state: another process may have moved it."""
        stored = self.stored().filter(pk=self.pk)
        if not stored.filter(state=expected).update(**changes):
            self.state, self.error = stored.values_list("state", "error").first() or (self.State.FAILED, "")
            return False
        vars(self).update(changes)
        return True

    def save_findings(self, **changes: Any) -> bool:
        """Store what a running run has found so far."""
        return self.advance(
            self.State.RUNNING, **{name: getattr(self, name) for name in self.FINDINGS} | changes
        )

    def finish(self, state: str, **changes: Any) -> bool:
        return self.save_findings(state=state, finished_at=database_now(), **changes)

    @classmethod
    def queue(cls, by: str = "") -> "MiningRun":
        return cls.objects.create(requested_by=by, created_at=database_now())

    @classmethod
    def stored(cls) -> models.QuerySet["MiningRun"]:
        """The runs as they are now, where a host's router would read them from a replica that lags."""
        return cls.objects.using(router.db_for_write(cls))

    @classmethod
    def in_state(cls, state: str) -> "MiningRun | None":
        """The newest run in a state. At most one is live, and one held."""
        return cls.stored().filter(state=state).first()
