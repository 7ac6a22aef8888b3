"""Settings for a public server behind a proxy that terminates HTTPS."""

import os

from django.core.exceptions import ImproperlyConfigured

for _name, _meaning in {
    "SECRET_KEY": "at least 50 random characters",
    "ALLOWED_HOSTS": "the shop's host names, separated by commas",
}.items():
    if not os.environ.get(_name, "").strip():
        raise ImproperlyConfigured(f"Set the environment variable {_name} to {_meaning}.")

from shop.settings import *  # noqa: E402, F403
from shop.settings import RECOMMENDATIONS, STATE_DIR  # noqa: E402

DEBUG = False
ALLOWED_HOSTS = [host.strip() for host in os.environ["ALLOWED_HOSTS"].split(",")]

# gunicorn believes X-Forwarded-Proto from a proxy on the same machine, so Django need trust no header.
SECURE_SSL_REDIRECT = True
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
SECURE_HSTS_PRELOAD = True
SESSION_COOKIE_SECURE = True
CSRF_COOKIE_SECURE = True

STATIC_ROOT = STATE_DIR / "static"
WHITENOISE_USE_FINDERS = False
WHITENOISE_AUTOREFRESH = False
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"},
}

# The demo's pace is for people who are watching it; a real shop keeps the app's default.
RECOMMENDATIONS = {name: value for name, value in RECOMMENDATIONS.items() if name != "MINE_EVERY"}
