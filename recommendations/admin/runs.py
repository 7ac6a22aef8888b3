"""The overview, each run's own page, and the buttons that start, publish and roll back runs."""

from datetime import timedelta
from functools import partial

from django.contrib import messages
from django.contrib.contenttypes.models import ContentType
from django.core.paginator import Paginator
from django.db import router, transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from recommendations import store
from recommendations.admin import actions, findings, storefront
from recommendations.admin.base import Context, ReportAdmin, address, require
from recommendations.admin.wording import Names, number
from recommendations.host.settings import config
from recommendations.models import MiningRun
from recommendations.runs import kept, publishing
from recommendations.runs.health import Health, health
from recommendations.runs.queueing import has_celery, queue_run

State = MiningRun.State

NO_WORKER_AFTER = timedelta(seconds=15)  # someone is watching, so sooner than `health` would say so
LISTED = 10  # of the rules that a run added, and of those that it dropped
GONE = _("That run is no longer in the history.")
CHANGES = {"new": _("Added"), "dropped": _("Dropped")}
ACTIONS = {
    "confirm": (publishing.confirm, _("%(run)s is published.")),
    "discard": (publishing.discard, _("%(run)s is discarded. The live rules are as they were.")),
    "rollback": (publishing.roll_back, _("%(run)s is live again.")),
    "resume": (publishing.end_rollback, _("The rollback is ended. The next run replaces %(run)s.")),
    "cancel": (publishing.cancel, _("%(run)s is cancelled.")),
}


class MiningRunAdmin(ReportAdmin):
    list_per_page = 10

    def get_urls(self) -> list[URLPattern]:
        # The worker must find the run committed, under ATOMIC_REQUESTS too.
        mine = transaction.non_atomic_requests(router.db_for_write(MiningRun))(require_POST(self.mine_view))
        return [
            self.route("", self.overview),
            self.route("mine/", mine, "mine"),
            self.route("suggested/", self.suggested_view, "suggested"),
            self.route("progress/", self.progress_view, "progress"),
            self.route("<int:pk>/change/", self.run_view, "change"),
            self.route("<int:pk>/<slug:action>/", require_POST(self.action_view), "action"),
        ]

    def overview(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST":
            return actions.press(request)
        status = health()
        history = MiningRun.stored().defer("report", "settings")
        context = {
            "health": status,
            "approve_first": config().approve_first,
            "min_new_buyers": config().min_new_buyers,
            "earlier": publishing.rollback_choices(),
            "history": Paginator(history, self.list_per_page).get_page(request.GET.get("page")),
            "activity": _activity(status),
            "may_view_rules": self.may_view(request, "rule"),
        }
        if status.live:
            context |= findings.context(status.live, storefront.on_sale(request, store.load(status.live.pk)))
        return self.page(request, "overview", context)

    def suggested_view(self, request: HttpRequest) -> HttpResponse:
        """Part of the overview, which fetches it afterwards: it composes hundreds of pages."""
        require(self.may_view(request, "rule"))
        if request.method == "POST":
            return actions.press(request)
        return self.page(request, "suggested", storefront.most_suggested(request))

    def progress_view(self, request: HttpRequest) -> HttpResponse:
        """The overview asks for this while a run is under way. No content means that it has ended."""
        if activity := _activity(health()):
            return self.page(request, "progress", {"activity": activity})
        return HttpResponse(status=204)

    def run_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if (run := MiningRun.stored().filter(pk=pk).first()) is None:
            messages.warning(request, GONE)
            return self._to_overview()
        entries = self.admin_site.get_log_entries(request)
        log = entries.filter(content_type=ContentType.objects.get_for_model(run), object_id=str(pk))
        context = {
            "title": str(run),
            "run": run,
            "facts": findings.facts(run),
            "technical": [*run.settings.items(), *run.findings.technical],
            "log": log.select_related("user")[:20],
        }
        runs = kept.by_name()
        name = next((name for name, other in runs.items() if other == run), None)
        stored = store.load(run.pk) if name else None
        if run.state in MiningRun.MINED:
            context |= findings.context(run, storefront.on_sale(request, stored) if stored else None)
        if self.may_view(request, "rule"):
            context |= _losing(run)
            if name:
                context |= self._changes(name, run, kept.baseline(run, runs.values()))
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
            if (run := MiningRun.stored().filter(pk=pk).first()) is None:
                raise publishing.NotPossible(GONE)
            carry_out(run)
        except publishing.NotPossible as refusal:
            messages.error(request, str(refusal))
        else:
            self.log_change(request, run, outcome % {"run": run})
            messages.success(request, outcome % {"run": run})
        return self._to_overview()

    def _to_overview(self) -> HttpResponse:
        return HttpResponseRedirect(address(self.admin_site, "miningrun_changelist"))

    def _changes(self, name: str, run: MiningRun, baseline: MiningRun | None) -> Context:
        list_url = partial(address, self.admin_site, "rule_changelist")
        which, changes = {} if name == State.LIVE else {"run": name}, []
        sides = [(run, baseline), (baseline, run)] if baseline else []
        for (change, label), (having, lacking) in zip(CHANGES.items(), sides, strict=False):
            found = store.not_in(having, lacking).order_by("-score", "pk")
            ids = list(found.values_list("pk", flat=True))
            strongest = list(having.rules.filter(pk__in=ids[:LISTED]).order_by("-score", "pk"))
            names = Names.in_rules(strongest)
            changes.append(
                {
                    "label": label,
                    "count": number(len(ids)),
                    "sentences": [names.sentence(rule, list_url()) for rule in strongest],
                    "url": list_url(change=change, **which),
                }
            )
        return {"rules": list_url(**which), "baseline": baseline, "changes": changes}


def _losing(run: MiningRun) -> Context:
    if not (hold := run.findings.hold) or run.state not in (State.HELD, State.DISCARDED):
        return {}
    names = Names.of(hold.losing)
    return {"losing": [(names[key], key) for key in hold.losing], "losing_count": hold.losing_count}


def _activity(status: Health) -> Context | None:
    """The run under way, or else the one that waits."""
    running, queued = MiningRun.in_state(State.RUNNING), MiningRun.in_state(State.QUEUED)
    alive = running is not None and not status.stalled
    if queued and not alive:
        no_worker = has_celery() and status.now - queued.created_at > NO_WORKER_AFTER
        return {"run": queued, "waiting": True, "no_worker": no_worker, "no_celery": not has_celery()}
    if running is None:
        return None
    phases = MiningRun.Phase.values[:-1]  # old rules are also retired before a run reads, so that is no step
    done = phases.index(running.phase) + running.progress if running.phase in phases else 0
    return {"run": running, "alive": alive, "done": f"{done / len(phases):.2f}"}
