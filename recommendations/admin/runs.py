"""The overview, each run's own page, and the buttons that start, publish and roll back runs."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.core.paginator import Paginator
from django.db import router, transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from recommendations import store
from recommendations.admin import actions, findings, kept_runs, reach
from recommendations.admin.base import ReportAdmin, address, may, require
from recommendations.admin.rows import rows
from recommendations.admin.wording import Names, Subject, number, percent
from recommendations.host.settings import config
from recommendations.models import Decision, MiningRun
from recommendations.queueing import queue_run
from recommendations.runs import publishing
from recommendations.runs.health import Health, health
from recommendations.serving.records import Source

State = MiningRun.State

PATIENCE = timedelta(seconds=15)  # someone is watching, so sooner than `health` would raise an alarm
LISTED = 10
PAGES_READ = 300

ACTIONS = {
    "confirm": (publishing.confirm, gettext_lazy("%(run)s is published.")),
    "discard": (publishing.discard, gettext_lazy("%(run)s is discarded. The live rules are as they were.")),
    "rollback": (
        publishing.roll_back,
        gettext_lazy("%(run)s is live again, until a run mines new orders."),
    ),
    "cancel": (publishing.cancel, gettext_lazy("%(run)s is cancelled.")),
}


class MiningRunAdmin(ReportAdmin):
    list_per_page = 10

    def get_urls(self) -> list[URLPattern]:
        mine = self.route("mine/", require_POST(self.mine_view), "mine")
        # The worker must find the run committed, under ATOMIC_REQUESTS too.
        transaction.non_atomic_requests(router.db_for_write(MiningRun))(mine.callback)
        return [
            *super().get_urls(),
            mine,
            self.route("progress/", self.progress_view, "progress"),
            self.route("<int:pk>/change/", self.run_view, "change"),
            self.route("<int:pk>/<slug:action>/", require_POST(self.action_view), "action"),
        ]

    @actions.with_buttons
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        status = health()
        history = MiningRun.objects.defer("report", "settings")
        context = {
            "title": _("Overview"),
            "health": status,
            "approve_first": config().approve_first,
            "earlier": publishing.rollback_choices(),
            "history": Paginator(history, self.list_per_page).get_page(request.GET.get("page")),
            "activity": _activity(status),
        }
        if status.live:
            on_sale = reach.on_sale(request, store.load(status.live.pk))
            context |= findings.context(status.live, on_sale)
            if _may_see_rules(request):
                context |= self._most_suggested(request, on_sale.keys)
        return self.page(request, "overview", context)

    def _most_suggested(self, request: HttpRequest, keys: list[str]) -> dict[str, Any]:
        """In a large shop, on a sample of the pages that is spread evenly over its sales ranks."""
        count = min(len(keys), PAGES_READ)
        sample = reach.pages(request, [[keys[place * len(keys) // count]] for place in range(count)])
        entries = [entry for page in sample for entry in (*page.bundle, *page.entries)]
        products = {entry.key: entry.product for entry in entries}
        fillers = Counter(entry.key for entry in entries if entry.why.source == Source.POPULAR)
        return {
            "most_suggested": [
                {
                    "name": str(products[key]),
                    "rules": address(self.admin_site, "rule_changelist", product=key),
                    "share": percent(pages / count),
                    "as_filler": percent(fillers[key] / count),
                    "hide": actions.may_make(request, Decision.Kind.HIDE) and str(Subject((), key)),
                }
                for key, pages in Counter(entry.key for entry in entries).most_common(LISTED)
            ],
            "sampled": count < len(keys) and number(count),
        }

    def progress_view(self, request: HttpRequest) -> HttpResponse:
        """The overview asks for this while a run is under way. No content means that it has ended."""
        activity = _activity(health())
        return (
            self.page(request, "progress", {"activity": activity}) if activity else HttpResponse(status=204)
        )

    def run_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = MiningRun.objects.filter(pk=pk).first()
        if run is None:
            messages.warning(request, _("That run is no longer in the history."))
            return self._to_overview()
        context = {
            "title": str(run),
            "run": run,
            "facts": findings.facts(run),
            "technical": [*run.settings.items(), *run.findings.technical],
            "trail": self._trail(run),
        }
        runs = kept_runs.by_name()
        name = next((name for name, kept in runs.items() if kept == run), None)
        stored = store.load(run.pk) if name else None
        if run.state in MiningRun.MINED:
            context |= findings.context(run, reach.on_sale(request, stored) if stored else None)
        if _may_see_rules(request):
            context |= self._losing(run)
            if name and stored:
                context |= self._changes(name, stored, kept_runs.baseline(run, runs))
        return self.page(request, "run", context)

    def mine_view(self, request: HttpRequest) -> HttpResponse:
        require(self.has_change_permission(request))
        run = queue_run(request.user.get_username())
        if run.state == State.FAILED:
            messages.error(request, _("Mining could not start. %(why)s") % {"why": run.error})
        return self._to_overview()

    def action_view(self, request: HttpRequest, pk: int, action: str) -> HttpResponse:
        require(self.has_change_permission(request))
        if action not in ACTIONS:
            raise Http404
        carry_out, outcome = ACTIONS[action]
        try:
            if (run := MiningRun.objects.filter(pk=pk).first()) is None:
                raise publishing.NotPossible(_("That run is no longer in the history."))
            carry_out(run)
        except publishing.NotPossible as refusal:
            messages.error(request, str(refusal))
        else:
            self.log_change(request, run, outcome % {"run": run})
            messages.success(request, outcome % {"run": run})
        return self._to_overview()

    def _to_overview(self) -> HttpResponse:
        return HttpResponseRedirect(address(self.admin_site, "miningrun_changelist"))

    def _trail(self, run: MiningRun) -> Any:
        of_runs = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(run))
        return of_runs.filter(object_id=str(run.pk)).select_related("user")[:20]

    def _losing(self, run: MiningRun) -> dict[str, Any]:
        if not (hold := run.findings.hold) or run.state not in (State.HELD, State.DISCARDED):
            return {}
        names, site = Names.of(hold.losing), self.admin_site
        return {
            "losing": [(names[key], address(site, "rule_changelist", product=key)) for key in hold.losing],
            "losing_count": number(hold.losing_count),
            "losing_more": hold.losing_count > len(hold.losing),
        }

    def _changes(self, name: str, stored: store.StoredRun, baseline: MiningRun | None) -> dict[str, Any]:
        site, which = self.admin_site, {} if name == State.LIVE else {"run": name}
        context: dict[str, Any] = {"rules": address(site, "rule_changelist", **which), "baseline": baseline}
        if baseline:
            added, dropped = store.differences(stored, store.load(baseline.pk))
            sides = ("new", _("Added"), added), ("dropped", _("Dropped"), dropped)
            context["changes"] = [
                {
                    "label": label,
                    "count": number(len(rules)),
                    "rows": rows(site, rules[:LISTED]),
                    "url": len(rules) and address(site, "rule_changelist", change=change, **which),
                }
                for change, label, rules in sides
            ]
        return context


def _may_see_rules(request: HttpRequest) -> bool:
    return may(request, "view_rule") or may(request, "change_rule")


def _activity(status: Health) -> dict[str, Any] | None:
    """The run under way, or else the one that waits."""
    running, queued = MiningRun.in_state(State.RUNNING), MiningRun.in_state(State.QUEUED)
    alive = running is not None and not status.stalled
    if queued and not alive:
        return {"run": queued, "waiting": True, "no_worker": status.now - queued.created_at > PATIENCE}
    if running is None:
        return None
    phases = MiningRun.Phase.values[:-1]  # old rules are also retired before a run reads, so that is no step
    done = phases.index(running.phase) + running.progress if running.phase in phases else 0
    return {"run": running, "alive": alive, "done": f"{done / len(phases):.2f}"}
