"""The merchant's pages, on the default admin site. `register(site)` adds them to another."""

from django.contrib import admin

from recommendations import models
from recommendations.admin import decisions, experiments, pins, rules, runs, sales

__all__ = ["register"]


def register(site: admin.AdminSite) -> None:
    site.register(models.MiningRun, runs.MiningRunAdmin)
    site.register(models.Rule, rules.RuleAdmin)
    site.register(models.Pin, pins.PinAdmin)
    site.register(models.HiddenProduct, decisions.HiddenProductAdmin)
    site.register(models.Review, decisions.ReviewAdmin)
    site.register(models.CategoryDecision, decisions.CategoryDecisionAdmin)
    site.register(models.DailyTotal, sales.SalesAdmin)
    site.register(models.Experiment, experiments.ExperimentAdmin)


register(admin.site)
