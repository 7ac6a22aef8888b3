"""UUID keys, lines that reach products through variants, dates, no time zones, a closed API and no Celery."""

import sys

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import INSTALLED_APPS, MIDDLEWARE, database

sys.modules.update(dict.fromkeys(["celery", "kombu", "redis", "shop"]))  # importing any of these now fails

DATABASES = {"default": database("uuid_shop", ATOMIC_REQUESTS=True)}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = [*INSTALLED_APPS, "tests.hosts.uuid_shop", "recommendations"]
MIDDLEWARE = [*MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
ROOT_URLCONF = "tests.hosts.urls"
USE_TZ = False
TIME_ZONE = "Pacific/Auckland"
USE_THOUSAND_SEPARATOR = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_FILTER_BACKENDS": ["rest_framework.filters.OrderingFilter"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.CursorPagination",
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.DjangoModelPermissions"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.BrowsableAPIRenderer"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "1/day"},
    "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
    "ALLOWED_VERSIONS": ["v1"],
    "PAGE_SIZE": 1,
    "UNAUTHENTICATED_USER": None,
}

RECOMMENDATIONS = {
    "LINE_MODEL": "uuid_shop.Line",
    "PRODUCT_FIELD": "variant__product",
    "TIME_FIELD": "order__day",
    "EXCLUDE_LINES": {"order__cancelled": True},
    "AVAILABLE_PRODUCTS": "tests.hosts.uuid_shop.models.in_stock",
    "CATEGORY_FIELD": "category",
}
