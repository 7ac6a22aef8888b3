"""Let an admin list delete more rows than Django accepts form fields."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin import actions
from django.core import signing
from django.core.exceptions import BadRequest
from django.db import router, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from recommendations.admin.wording import counted
from recommendations.store.expressions import KeyIn

MOST_DELETED = 20_000  # each is loaded and logged
LISTED = 100
SALT = "alsobought.delete"


class DeleteManyMixin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Django's confirmation page posts a field for each row, and 1,000 are allowed. This one posts one."""

    actions = ("delete_selected",)
    delete_selected_confirmation_template = "admin/recommendations/delete_many.html"

    @admin.action(permissions=["delete"], description=_("Delete selected %(verbose_name_plural)s"))
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        if "confirmed" in request.POST:  # only what the page showed, and nothing added since
            try:
                queryset = queryset.filter(KeyIn("pk", signing.loads(request.POST["confirmed"], salt=SALT)))
            except signing.BadSignature as error:
                raise BadRequest("The confirmation names no rows.") from error
        if queryset.count() > MOST_DELETED:
            too_many = _("Narrow the list to %(count)s or fewer. Nothing was deleted.")
            self.message_user(request, counted(too_many, MOST_DELETED), messages.ERROR)
            return None
        with transaction.atomic(router.db_for_write(self.model)):
            response: Any = actions.delete_selected(self, request, queryset)
        if response:
            keys = [str(row.pk) for row in queryset]
            confirmed = signing.dumps(keys, salt=SALT, compress=True)
            response.context_data |= {"keys": keys, "confirmed": confirmed, "listed": LISTED}
        return response
