from django.urls import path

from recommendations.api import public, staff

app_name = "recommendations"
urlpatterns = [
    path("recommendations/", public.SuggestionsView.as_view(), name="suggestions"),
    path("recommendations/batch/", public.BatchView.as_view(), name="batch"),
    path("rules/", staff.RuleList.as_view(), name="rules"),
    path("runs/", staff.RunList.as_view(), name="runs"),
]
