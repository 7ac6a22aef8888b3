"""Settings for running the demo on your own machine. docs/demo.md lists the environment variables."""

import os
from datetime import timedelta
from typing import Any

import dj_database_url
from django.db.models import F

from shop.state import state_folder, stored_secret

STATE_DIR = state_folder()
SECRET_KEY = os.environ.get("SECRET_KEY") or stored_secret("secret-key", 48)
DEBUG = os.environ.get("SHOP_DEBUG") == "1"
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]

INSTALLED_APPS = [
    "shop",  # first, so that its templates override those of recommendations
    "recommendations",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
]

RECOMMENDATIONS: dict[str, Any] = {
    "LINE_MODEL": "shop.OrderLine",
    "ORDER_FIELD": "order",
    "PRODUCT_FIELD": "product",
    "TIME_FIELD": "order__placed_at",
    # The demo takes no payment. In a shop that does, anyone can place unpaid orders, so they must not count.
    "EXCLUDE_LINES": {"order__status__in": ["unpaid", "cancelled", "refunded"]},
    "AVAILABLE_PRODUCTS": "shop.catalogue.available",
    "PRICE_FIELD": "price",
    "CATEGORY_FIELD": "category",
    "CUSTOMER_FIELD": "order__customer",
    "CHANNEL_FIELD": "order__country",
    "MARGIN_FIELD": F("price") - F("cost"),
    "LIST_LENGTH": 6,
    "FILTERS": {"max_price": "price__lte"},
    "MINE_EVERY": timedelta(minutes=5),
    "TRACK": True,
    "CURRENCY": "£",
}

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "shop.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "recommendations.middleware.RecommendationsMiddleware",
]
# In the session, a message outlives the response that a double tap makes the browser drop.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
LOGIN_URL = "shop:sign_in"
AUTH_PASSWORD_VALIDATORS = [{"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}]
ROOT_URLCONF = "shop.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "shop.context.storefront",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = True
LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database = dj_database_url.parse(
    os.environ.get("DATABASE_URL") or "sqlite://", conn_max_age=600, conn_health_checks=True
)
if not os.environ.get("DATABASE_URL"):
    _database["NAME"] = str(STATE_DIR / "shop.sqlite3")
_engine_options: dict[str, dict[str, Any]] = {
    # Readers never wait in WAL mode. A writer that takes its lock at BEGIN can queue for it, whereas
    # one that upgrades midway fails at once with "database is locked".
    "django.db.backends.sqlite3": {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    },
    "django.db.backends.mysql": {"charset": "utf8mb4"},
}
_database["OPTIONS"] = _engine_options.get(_database["ENGINE"], {}) | (_database.get("OPTIONS") or {})
DATABASES = {"default": _database}

# Sessions, and so carts, live in the database: shopping never depends on Redis.
CACHES: dict[str, dict[str, Any]] = {
    name: {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": name}
    for name in ("default", "local")
}
REDIS_URL = os.environ.get("REDIS_URL")
if REDIS_URL:
    CACHES["default"] = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_connect_timeout": 0.25, "socket_timeout": 0.25},
    }
    CELERY_BROKER_URL = CELERY_RESULT_BACKEND = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2, "socket_timeout": 5}
    CELERY_REDIS_SOCKET_CONNECT_TIMEOUT = 2
    CELERY_REDIS_SOCKET_TIMEOUT = 5
else:
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(state_folder("queue")),
        "data_folder_out": str(state_folder("queue")),
        "control_folder": str(state_folder("queue-control")),
    }
    CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULE_FILENAME = str(STATE_DIR / "beat-schedule")
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

REST_FRAMEWORK = {
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "django-alsobought demo",
    "VERSION": "1",
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
