"""The merchant's pages, on the default admin site. `register(site)` adds them to another."""

from django.contrib import admin

from recommendations import models
from recommendations.admin import decision_pages, decisions, experiments, rules, runs, sales

__all__ = ["register"]


def register(site: admin.AdminSite) -> None:
    site.register(models.MiningRun, runs.MiningRunAdmin)
    site.register(models.Rule, rules.RuleAdmin)
    site.register(models.Decision, decisions.DecisionAdmin)
    site.register(
        [models.Pin, models.HiddenProduct, models.Review, models.CategoryDecision],
        decision_pages.DecisionPagesAdmin,
    )
    site.register(models.Boost, decision_pages.BoostPagesAdmin)
    site.register(models.DailyTotal, sales.SalesAdmin)
    site.register(models.Experiment, experiments.ExperimentAdmin)


register(admin.site)
