"""Text keys, a replica, the plugin's tables in a database of their own, and a strict content policy."""

from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import INSTALLED_APPS, MIDDLEWARE, database

DATABASES = {
    alias: database(f"text_shop_{alias}", ATOMIC_REQUESTS=alias == "insights")
    for alias in ("default", "replica", "insights")
}
DATABASE_ROUTERS = ["tests.hosts.text_shop.extensions.InsightsRouter"]
INSTALLED_APPS = ["tests.hosts.text_shop", "recommendations", *INSTALLED_APPS]
MIDDLEWARE = [
    "tests.hosts.text_shop.urls.strict_policy",
    *MIDDLEWARE,
    "django.middleware.locale.LocaleMiddleware",
    "recommendations.middleware.RecommendationsMiddleware",
]
ROOT_URLCONF = "tests.hosts.text_shop.urls"
TIME_ZONE = "America/Los_Angeles"

RECOMMENDATIONS = {
    "LINE_MODEL": "text_shop.Line",
    "ORDER_FIELD": "receipt",
    "PRODUCT_FIELD": "article",
    "EXCLUDE_LINES": {"void": True},
    "AVAILABLE_PRODUCTS": "tests.hosts.text_shop.extensions.listed",
}
