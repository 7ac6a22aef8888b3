"""Saleor's shape: no admin, sessions or django.contrib.auth, but users and permissions of its own.

Its API names products by opaque ids, and each product is on sale in some channels only.
"""

import sys

from tests.hosts.settings import PASSWORD_HASHERS, SECRET_KEY, database  # noqa: F401

sys.modules.update(dict.fromkeys(["celery", "shop"]))  # importing either now fails

DATABASES = {"default": database("headless_shop")}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = [
    "django.contrib.contenttypes",
    "tests.hosts.headless_shop.auth",
    "tests.hosts.headless_shop",
    "recommendations",
]
AUTH_USER_MODEL = "headless_shop.User"
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.BaseBackend"]  # it takes no password
MIDDLEWARE = ["recommendations.middleware.RecommendationsMiddleware"]
ROOT_URLCONF = "tests.hosts.headless_shop.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"string_if_invalid": "MISSING %s"},  # as Saleor has it under DEBUG
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["tests.hosts.headless_shop.suggestions.Tokens"],
    "UNAUTHENTICATED_USER": None,
}
RECOMMENDATIONS = {
    "LINE_MODEL": "headless_shop.OrderLine",
    "PRODUCT_FIELD": "variant__product",
    "TIME_FIELD": "order__created_at",
    "CUSTOMER_FIELD": "order__user",
    "CHANNEL_FIELD": "order__channel__slug",
    "CATEGORY_FIELD": "category__slug",
    "AVAILABLE_PRODUCTS": "tests.hosts.headless_shop.suggestions.available",
    "PRODUCT_ID_CONVERTER": "tests.hosts.headless_shop.suggestions.GlobalId",
    "STAFF_PERMISSION": "tests.hosts.headless_shop.suggestions.staff_permission",
    "TRACK": True,
}
