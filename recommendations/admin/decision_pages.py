"""The pages that add, change and delete one decision. Each proxy model has them, with its permissions."""

from functools import partial
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseRedirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from recommendations.admin import margin
from recommendations.admin.base import TabbedAdmin, address, require
from recommendations.admin.forms import DecisionForm
from recommendations.admin.wording import labelled
from recommendations.models import Decision
from recommendations.models.decision_kinds import Effect, Kind, Side

# The kinds that are made by a form, and what the link to that form says.
ADDING = {
    Kind.PIN: _("Pin on a product's page"),
    Kind.PIN_CATEGORY: _("Pin on a category's pages"),
    Kind.BOOST: _("Boost or bury a product"),
    Kind.BOOST_CATEGORY: _("Boost or bury a category"),
    Kind.BOOST_NEW: _("Boost or bury new products"),
    Kind.HIDE: _("Never suggest a product"),
    Kind.HIDE_CATEGORY: _("Never suggest a category"),
    Kind.BLOCK: _("Keep a product off another's page"),
    Kind.BLOCK_CATEGORY: _("Keep a category off another's pages"),
}
EXPLANATIONS = {
    Effect.PIN: _("A pin shows your own choice under its own heading, on product pages and in carts."),
    Effect.BOOST: _(
        "This changes the order of the products that fit a page. It puts no product where it does not fit; "
        "for that, use a pin."
    ),
    Effect.BAR: _("This holds whatever would bring the product there: a rule, a pin or its sales."),
    Effect.MUTE: _(
        "Products are no longer suggested on the strength of these words. A rule between two particular "
        "products, or a pin, still holds."
    ),
    Effect.APPROVE: _("An approval marks a rule as reviewed. Under approve-first, it lets shoppers see it."),
}


class DecisionPagesAdmin(TabbedAdmin):
    change_form_template = "admin/recommendations/decision_form.html"
    fields = DecisionForm.Meta.fields

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        """Stay off the admin's index, which has the one list of all decisions."""
        return {}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponseRedirect:
        require(self.has_view_or_change_permission(request))
        return HttpResponseRedirect(address(self.admin_site, "decision_changelist"))

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        """A stored decision keeps its kind: turning a block into an approval would lift it."""
        kind = Kind(obj.kind) if obj else self._kind_to_add(request)
        editable = obj is None or self.has_change_permission(request, obj)
        return partial(DecisionForm, kind=kind, site=self.admin_site, editable=editable)

    def _kind_to_add(self, request: HttpRequest) -> Kind:
        """Rules between words have no form: they are blocked where they are listed."""
        kinds = [kind for kind in self.model.KINDS if kind.given is not Side.TERM]
        usual = next(kind for kind in ADDING if kind in kinds)
        if (kind := request.POST.get("kind") or request.GET.get("kind") or usual) not in kinds:
            raise Http404("There is no such kind of decision.")
        return Kind(kind)

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any) -> Any:
        form, stored = context["adminform"].form, context["original"]
        context |= self.tab_context(request, "decision_changelist") | {
            "form": form,
            "heading": str(stored) if stored else ADDING.get(form.kind, form.kind.label),
            "title": _("Decisions"),
            "subtitle": None,
            "explanation": EXPLANATIONS[form.kind.effect],
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if decision := super().get_object(request, object_id, from_field):
            labelled([decision])
        return decision

    def save_model(self, request: HttpRequest, obj: Decision, form: Any, change: bool) -> None:
        obj.decided_by, obj.decided_at = request.user.get_username(), timezone.now()
        obj.save()
        labelled([obj])


class BoostPagesAdmin(DecisionPagesAdmin):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(partial(margin.view, self))
        return [path("margin/", view, name="recommendations_boost_margin"), *super().get_urls()]
