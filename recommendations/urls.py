from django.urls import path

from recommendations.api import decisions, events, fragment, preview, public, redirect, staff, visit

app_name = "recommendations"
urlpatterns = [
    path("recommendations/", public.SuggestionsView.as_view(), name="suggestions"),
    path("recommendations/batch/", public.BatchView.as_view(), name="batch"),
    path("recommendations/bundle/", public.BundleView.as_view(), name="bundle"),
    path("recommendations/similar/", public.SimilarView.as_view(), name="similar"),
    path("recommendations/shelves/", public.ShelvesView.as_view(), name="shelves"),
    path("recommendations/events/", events.EventsView.as_view(), name="events"),
    path("recommendations/fragment/", fragment.FragmentView.as_view(), name="fragment"),
    path("recommendations/click/<str:token>/", redirect.click, name="click"),
    path("recommendations/visit/", visit.visit, name="visit"),
    path("rules/", staff.RuleList.as_view(), name="rules"),
    path("runs/", staff.RunList.as_view(), name="runs"),
    path("decisions/", decisions.DecisionList.as_view(), name="decisions"),
    path("decisions/<int:pk>/", decisions.DecisionDetail.as_view(), name="decision"),
    path("preview/", preview.PreviewView.as_view(), name="preview"),
]
