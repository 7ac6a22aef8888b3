from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from shop import accounts, api_guide, views

storefront = [
    path("", views.home, name="home"),
    path("products/", views.browse, name="browse"),
    path("products/<int:pk>/", views.product, name="product"),
    path("cart/", views.cart, name="cart"),
    path("cart/add/", views.add_to_cart, name="add"),
    path("cart/<int:pk>/", views.set_quantity, name="quantity"),
    path("country/", views.choose_country, name="country"),
    path("checkout/", views.checkout, name="checkout"),
    path("sign-in/", accounts.sign_in, name="sign_in"),
    path("sign-out/", accounts.sign_out, name="sign_out"),
    path("sign-up/", accounts.sign_up, name="sign_up"),
    path("orders/", accounts.orders, name="orders"),
    path("orders/<path:reference>/", views.confirmation, name="confirmation"),
    path("api/", api_guide.page, name="api"),
]

urlpatterns = [
    path("", include((storefront, "shop"))),
    path("favicon.ico", RedirectView.as_view(url="/static/shop/icon.svg")),
    path("admin/", admin.site.urls),
    path("api/schema/", api_guide.schema, name="schema"),
    path("api/", include("recommendations.urls")),
]
