from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularAPIView

from shop import views

storefront = [
    path("", views.home, name="home"),
    path("products/", views.browse, name="browse"),
    path("products/<int:pk>/", views.product, name="product"),
    path("cart/", views.cart, name="cart"),
    path("cart/add/", views.add_to_cart, name="add"),
    path("cart/<int:pk>/", views.set_quantity, name="quantity"),
    path("checkout/", views.checkout, name="checkout"),
    path("orders/<str:reference>/", views.confirmation, name="confirmation"),
]

urlpatterns = [
    path("", include((storefront, "shop"))),
    path("favicon.ico", RedirectView.as_view(url="/static/shop/icon.svg")),
    path("admin/", admin.site.urls),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/", include("recommendations.urls")),
]
