from importlib.util import find_spec

from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from shop import views

storefront = [
    path("products/<int:pk>/", views.product, name="product"),
]

urlpatterns = [
    path("", include((storefront, "shop"))),
    path("admin/", admin.site.urls),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
]
if find_spec("recommendations.urls"):
    urlpatterns.append(path("api/", include("recommendations.urls")))
