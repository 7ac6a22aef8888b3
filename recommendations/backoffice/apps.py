from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.contrib.admin.apps import SimpleAdminConfig
from django.core.management import CommandError
from django.db.models.signals import pre_migrate


class BackOfficeConfig(SimpleAdminConfig):
    """Django's admin with our pages on it, and none of the shop's."""

    default_site = "recommendations.backoffice.site.BackOfficeSite"

    def ready(self) -> None:
        super().ready()
        import_module("recommendations.admin")
        pre_migrate.connect(_refuse_to_migrate)


class AuthWithoutTables(AppConfig):
    """The admin cannot be imported without `django.contrib.auth`, though its models are never read here.

    It gets another label because a shop may have an app called "auth" of its own, as Saleor does.
    """

    name = "django.contrib.auth"
    label = "backoffice_auth"
    default_auto_field = "django.db.models.AutoField"


def _refuse_to_migrate(**signal: Any) -> None:
    raise CommandError("The back office has no tables of its own. Run migrate with the shop's settings.")
