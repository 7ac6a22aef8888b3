"""Start and stop a holdout experiment, and read its result."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from recommendations.admin.base import ReportAdmin, address, require
from recommendations.admin.experiment_forecast import outlook
from recommendations.admin.experiment_report import report
from recommendations.experiments import assignment, lifecycle
from recommendations.models import Experiment
from recommendations.models.experiments import Group


class StartForm(forms.ModelForm):  # type: ignore[type-arg]
    percent = forms.IntegerField(label=_("Percent held out"), min_value=5, max_value=50, initial=50)

    class Meta:
        model = Experiment
        fields = ("name", "holdout", "percent")


class ExperimentAdmin(ReportAdmin):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", self.latest_view),
            self.route("<int:pk>/change/", self.result_view, "change"),
            self.route("<int:pk>/stop/", self.stop_view, "stop"),
            self.route("<int:pk>/view-as/", require_POST(self.view_as_view), "view_as"),
        ]

    def latest_view(self, request: HttpRequest) -> HttpResponse:
        """The latest experiment, and the form that starts the next."""
        form = StartForm(request.POST if request.method == "POST" else None)
        if form.is_bound:
            require(self.has_change_permission(request))
        if form.is_valid():
            try:
                self.log_addition(request, lifecycle.start(form.instance), str(_("Started.")))
            except lifecycle.CannotStart as error:
                messages.error(request, str(error))
            return redirect(address(self.admin_site, "experiment_changelist"))
        return self._show(request, Experiment.objects.order_by("started_at").last(), form)

    def result_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        return self._show(request, get_object_or_404(Experiment, pk=pk), StartForm())

    def stop_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """Asks on GET, and stops on POST."""
        require(self.has_change_permission(request))
        experiment = get_object_or_404(Experiment, pk=pk)
        if request.method != "POST" and experiment.is_running:
            return self.page(request, "experiment_stop", {"experiment": experiment} | report(experiment))
        if request.method != "POST" or not lifecycle.stop(experiment):
            return self._already_ended(request, experiment)
        self.log_change(request, experiment, str(_("Stopped.")))
        messages.success(request, _("The experiment has ended, and all visitors see suggestions."))
        return redirect(address(self.admin_site, "experiment_change", pk))

    def view_as_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        experiment = get_object_or_404(Experiment, pk=pk)
        if not experiment.is_running:
            return self._already_ended(request, experiment)
        response = redirect(address(self.admin_site, "experiment_change", pk))
        assignment.view_as(request, response, experiment, request.POST.get("group") == experiment.holdout)
        return response

    def _already_ended(self, request: HttpRequest, experiment: Experiment) -> HttpResponse:
        """The button was on a page that had been left open."""
        if current := assignment.running():
            text = _("“%(name)s” had already ended. “%(current)s” is running now, and was not changed.")
        else:
            text = _("“%(name)s” had already ended.")
        messages.warning(request, text % {"name": experiment, "current": current})
        return redirect(address(self.admin_site, "experiment_change", (current or experiment).pk))

    def _show(self, request: HttpRequest, experiment: Experiment | None, form: StartForm) -> HttpResponse:
        others = [
            each for each in Experiment.objects.defer("days").order_by("-started_at") if each != experiment
        ]
        context: dict[str, Any] = {
            "experiment": experiment,
            "others": others,
            "obstacle": lifecycle.obstacle(),
        }
        if not Experiment.running().exists():
            context |= {"start": form, "outlook": outlook()}
        elif experiment and experiment.is_running:
            context |= {
                "groups": [Group.SUGGESTIONS, Group(experiment.holdout)],
                "viewing": assignment.staff_view(request, experiment) or Group.SUGGESTIONS,
            }
        return self.page(request, "experiments", context | (report(experiment) if experiment else {}))
