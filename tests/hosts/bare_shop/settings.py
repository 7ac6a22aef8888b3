"""No admin, auth, sessions or content types, and foreign keys that hold codes, not primary keys."""

from tests.hosts.settings import SECRET_KEY, STATIC_URL, database  # noqa: F401

DATABASES = {"default": database("bare_shop")}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = ["tests.hosts.bare_shop", "recommendations"]
MIDDLEWARE = ["recommendations.middleware.RecommendationsMiddleware"]
ROOT_URLCONF = "tests.hosts.bare_shop.urls"
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]

RECOMMENDATIONS = {
    "LINE_MODEL": "bare_shop.Line",
    "PRODUCT_FIELD": "product__id",
    "PRODUCT_MODEL": "bare_shop.Product",
    "CUSTOMER_FIELD": "order__member",
    "CATEGORY_FIELD": "aisle",
    "AVAILABLE_PRODUCTS": "tests.hosts.bare_shop.models.available",
    "MIN_COUNT": 2,
}
