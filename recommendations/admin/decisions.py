"""Lists and forms for what a merchant decided: never-suggested products, approvals and blocks."""

from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from recommendations.admin import fields, forms
from recommendations.admin.base import Context, TabbedAdmin, address
from recommendations.admin.deleting import DeleteManyMixin
from recommendations.admin.wording import CategoryNames, labelled
from recommendations.decisions.index import DecisionIndex
from recommendations.host.search import search
from recommendations.models import Decision, Review, RuleKey
from recommendations.store.expressions import KeyIn


class NamedChangeList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        admin: Any = self.model_admin
        admin.prepare(request, self.result_list)


class DecisionAdmin(DeleteManyMixin, TabbedAdmin):
    explanation: ClassVar[Any]

    ordering = ("-decided_at",)
    search_fields = ("consequent",)  # shows the box; `get_search_results` searches the products
    search_help_text = _("Search by product.")
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50

    def prepare(self, request: HttpRequest, listed: Any) -> None:
        """Give each decision what its row shows."""
        labelled(listed)

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return NamedChangeList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        context = self._context(request, extra_context)
        return super().changelist_view(request, {"title": context["tab_label"]} | context)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        return super().add_view(request, form_url, self._context(request, extra_context))

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> Any:
        return super().change_view(request, object_id, form_url, self._context(request, extra_context))

    def _context(self, request: HttpRequest, extra: Context | None) -> Context:
        return self.tab_context(request) | {"explanation": self.explanation} | (extra or {})

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[Any, bool]:
        if not search_term.strip():
            return queryset, False
        found = self.found(request, search_term[: fields.LONGEST_SEARCH])
        rows = queryset.order_by().values_list("pk", "antecedent", "consequent")
        matching = [str(pk) for pk, given, suggested in rows if not found.isdisjoint((*given, suggested))]
        return queryset.filter(KeyIn("pk", matching)), False

    def found(self, request: HttpRequest, words: str) -> set[str]:
        return set(map(str, search(self.admin_site, request, words).values_list("pk", flat=True)))

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if decision := super().get_object(request, object_id, from_field):
            labelled([decision])
        return decision

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return super().get_deleted_objects(labelled(objs), request)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        names: Any = self.fields
        if obj is None:
            return names
        if not self.has_change_permission(request, obj):
            read_only = {"given": "given_names", "suggested": "suggested_name"}
            names = [read_only.get(name, name) for name in names]
        return [*names, "decided_by", "decided_at"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """The kind stays as it is: turning a block into an approval would lift it."""
        return ("given_names", "suggested_name", "decided_by", "decided_at", *(["kind"] if obj else []))

    def get_form(self, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(*args, **kwargs)  # a new class each time
        form.site = self.admin_site
        return form

    def save_model(self, request: HttpRequest, obj: Decision, form: Any, change: bool) -> None:
        obj.decided_by, obj.decided_at = request.user.get_username(), timezone.now()
        obj.save()
        labelled([obj])

    @admin.display(description=_("For"))
    def given_names(self, decision: Any) -> str:
        return str(decision.names.joined(decision.antecedent))

    @admin.display(description=_("Product"))
    def suggested_name(self, decision: Any) -> str:
        return str(decision.names[decision.consequent])


class HiddenProductAdmin(DecisionAdmin):
    explanation = _(
        "These products are suggested nowhere, even if pinned. Delete an entry to allow it again."
    )

    form = forms.HiddenProductForm
    fields = ("suggested",)
    list_display = ("suggested_name", "decided_by", "decided_at")


class KindFilter(admin.SimpleListFilter):
    title = _("decision")
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return Review.CHOICES.items()

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(kind=self.value()) if self.value() in Review.KINDS else queryset


class ReviewAdmin(DecisionAdmin):
    explanation = _(
        "A block keeps a product away from another, whether a rule, a pin or its sales would bring it there. "
        "Decisions outlive every run. Delete one to undo it."
    )

    form = forms.ReviewForm
    fields = ("kind", "given", "suggested")
    list_display = ("given_names", "suggested_name", "decision", "decided_by", "decided_at", "rule")
    list_filter = (KindFilter,)

    def prepare(self, request: HttpRequest, listed: Any) -> None:
        super().prepare(request, listed)
        index = DecisionIndex.for_rules(listed)
        for review in listed:
            review.outweighed = index.review(review) not in (review, None)

    @admin.display(description=_("Decision"), ordering="kind")
    def decision(self, review: Any) -> str:
        return str(_("Approved, but also blocked") if review.outweighed else review.get_kind_display())

    @admin.display(description="")
    def rule(self, review: Decision) -> str:
        url = address(self.admin_site, "rule_changelist", rule=str(RuleKey.of(review)))
        return format_html('<a href="{}">{}</a>', url, _("See the rule"))


class CategoryDecisionAdmin(DecisionAdmin):
    explanation = _(
        "Keep one category away from the products of another, or from every page. "
        "That holds for rules, pins and bestsellers alike. Delete an entry to undo it."
    )
    search_help_text = _("Search by category.")

    form = forms.CategoryDecisionForm
    fields = ("suggested", "given")
    list_display = ("suggested_name", "given_names", "decided_by", "decided_at")

    def found(self, request: HttpRequest, words: str) -> set[str]:
        wanted = words.strip().casefold()
        return {key for key, name in CategoryNames.all().items() if wanted in name.casefold()}

    @admin.display(description=_("Never suggest"))
    def suggested_name(self, decision: Any) -> str:
        return super().suggested_name(decision)

    @admin.display(description=_("For products of"))
    def given_names(self, decision: Any) -> str:
        return super().given_names(decision) or str(forms.ANY_CATEGORY)
