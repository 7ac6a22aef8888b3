"""Let an admin list delete more rows than Django accepts form fields."""

import json
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin import actions
from django.core.exceptions import BadRequest, ValidationError
from django.db import router, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from recommendations.admin.wording import number
from recommendations.store.expressions import KeyIn

MOST_DELETED = 20_000  # each is loaded and logged
LISTED = 100


class DeleteManyMixin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Django's confirmation page posts a field for each row, and 1,000 are allowed. This one posts one."""

    actions = ("delete_selected",)
    delete_selected_confirmation_template = "admin/recommendations/delete_many.html"

    @admin.action(permissions=["delete"], description=gettext_lazy("Delete selected %(verbose_name_plural)s"))
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        if "confirmed" in request.POST:  # only what the page showed, and nothing added since
            queryset = queryset.filter(KeyIn("pk", self._confirmed(request)))
        if queryset.count() > MOST_DELETED:
            too_many = _("Narrow the list to %(most)s or fewer. Nothing was deleted.")
            self.message_user(request, too_many % {"most": number(MOST_DELETED)}, messages.ERROR)
            return None
        with transaction.atomic(router.db_for_write(self.model)):
            response: Any = actions.delete_selected(self, request, queryset)
        if response:
            keys = [str(row.pk) for row in queryset]
            response.context_data |= {"keys": keys, "confirmed": json.dumps(keys), "listed": LISTED}
        return response

    def _confirmed(self, request: HttpRequest) -> list[str]:
        try:
            first, *rest = (str(self.opts.pk.to_python(key)) for key in json.loads(request.POST["confirmed"]))
        except (ValueError, TypeError, ValidationError) as error:
            raise BadRequest("The confirmation names no rows.") from error
        return [first, *rest]
