"""The merchant's pages as a small site of their own, for a shop that does not run Django's admin.

It is a second process on the shop's database, with a settings module of its own:

    from mysite.settings import *

    from recommendations import backoffice

    backoffice.configure(globals())
"""

from typing import Any

from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

__all__ = ["configure"]

SESSION_SECONDS = 8 * 60 * 60
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "recommendations.backoffice.auth.staff_middleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "recommendations.middleware.RecommendationsMiddleware",
]
CONTEXT_PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
# Without DEBUG, Django's own configuration would print no error.
LOG_TO_CONSOLE = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}


def configure(settings: dict[str, Any]) -> None:
    """Turn the shop's settings into the back office's. Whatever is set after this call has the last word."""

    def shop_setting(name: str) -> Any:
        return settings.get(name, getattr(global_settings, name, None))

    settings.update(
        INSTALLED_APPS=_with_admin(shop_setting("INSTALLED_APPS"), shop_setting("AUTH_USER_MODEL")),
        MIDDLEWARE=list(MIDDLEWARE),
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": list(CONTEXT_PROCESSORS)},
            }
        ],
        FORM_RENDERER=global_settings.FORM_RENDERER,
        ROOT_URLCONF="recommendations.backoffice.urls",
        BACKOFFICE_SHOP_URLCONF=shop_setting("ROOT_URLCONF"),
        DEBUG=False,
        LOGGING=shop_setting("LOGGING") or LOG_TO_CONSOLE,
        ALLOWED_HOSTS=["localhost", "127.0.0.1", "[::1]"],
        X_FRAME_OPTIONS="DENY",
        # Sessions live in a cache, so that the shop's database needs no table for them. A signed cookie would
        # need none either, but a copy of it would still work after its owner has signed out.
        SESSION_ENGINE="django.contrib.sessions.backends.cache",
        SESSION_CACHE_ALIAS="backoffice",
        MESSAGE_STORAGE="django.contrib.messages.storage.cookie.CookieStorage",
        SESSION_COOKIE_NAME="backoffice_session",
        SESSION_COOKIE_AGE=SESSION_SECONDS,
        SESSION_COOKIE_DOMAIN=None,
        SESSION_COOKIE_HTTPONLY=True,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=True,
        CSRF_COOKIE_NAME="backoffice_csrftoken",
        CSRF_COOKIE_DOMAIN=None,
        CSRF_COOKIE_SECURE=True,
        CSRF_TRUSTED_ORIGINS=[],
        CSRF_USE_SESSIONS=False,
        CACHES={
            **shop_setting("CACHES"),
            "backoffice": {
                "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
                "LOCATION": "backoffice",
                "OPTIONS": {"MAX_ENTRIES": 100_000},
            },
        },
        # Static files are served straight from the installed packages, with nothing to collect.
        STATIC_URL="/static/",
        STATIC_ROOT=None,
        STATICFILES_DIRS=[],
        STATICFILES_FINDERS=["django.contrib.staticfiles.finders.AppDirectoriesFinder"],
        STORAGES={**shop_setting("STORAGES"), "staticfiles": global_settings.STORAGES["staticfiles"]},
        WHITENOISE_USE_FINDERS=True,
        MIGRATION_MODULES={**shop_setting("MIGRATION_MODULES"), "admin": None, "backoffice_auth": None},
    )


def _with_admin(installed: list[str], user_model: str) -> list[str]:
    def is_installed(name: str) -> bool:
        return any(f"{app}.".startswith(f"django.contrib.{name}.") for app in installed)

    has_users = is_installed("auth") or user_model != global_settings.AUTH_USER_MODEL
    if not (has_users and is_installed("contenttypes")):
        raise ImproperlyConfigured(
            "The back office signs in the shop's own users. Add django.contrib.contenttypes to the shop's "
            "INSTALLED_APPS, and django.contrib.auth unless it has an AUTH_USER_MODEL. Then run migrate."
        )
    needed = {
        "auth": "recommendations.backoffice.apps.AuthWithoutTables",
        "messages": "django.contrib.messages",
        "staticfiles": "django.contrib.staticfiles",
    }
    return [
        *(app for app in installed if not f"{app}.".startswith("django.contrib.admin.")),
        *(app for name, app in needed.items() if not is_installed(name)),
        "recommendations.backoffice.apps.BackOfficeConfig",
    ]
