"""A new Oscar project, to which the blocks of docs/oscar.md and docs/bundle-discount.md are added."""

import sys

import oscar
from oscar.defaults import *  # noqa: F403

from tests.hosts import manual
from tests.hosts.settings import *  # noqa: F403
from tests.hosts.settings import BASE_DIR, MEDIA_ROOT, MIDDLEWARE, TEMPLATES, database

DATABASES = {"default": database("oscar_shop", ATOMIC_REQUESTS=True)}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = [*oscar.INSTALLED_APPS, "sorl.thumbnail"]
MIDDLEWARE = [*MIDDLEWARE, "oscar.apps.basket.middleware.BasketMiddleware"]
TEMPLATES[0]["OPTIONS"]["context_processors"] += [
    "oscar.apps.search.context_processors.search_form",
    "oscar.apps.checkout.context_processors.checkout",
    "oscar.core.context_processors.metadata",
]
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
ROOT_URLCONF = "myshop.urls"
SITE_ID = 1
OSCAR_ALLOW_ANON_CHECKOUT = True
LANGUAGE_CODE = "en-gb"
HAYSTACK_SIGNAL_PROCESSOR = "haystack.signals.BaseSignalProcessor"
OSCAR_INITIAL_ORDER_STATUS = OSCAR_INITIAL_LINE_STATUS = "Pending"
OSCAR_ORDER_STATUS_PIPELINE = OSCAR_LINE_STATUS_PIPELINE = {
    "Pending": ("Paid", "Cancelled"),
    "Paid": ("Cancelled",),
    "Cancelled": (),
}

_URLS = """
from django.apps import apps
from django.contrib import admin
from django.urls import include, path

urlpatterns = [path("admin/", admin.site.urls), path("", include(apps.get_app_config("oscar").urls[0]))]
"""
# Oscar loads jQuery from a CDN, and these tests ask no other host for anything.
_LOCAL_JQUERY = """
{% load static %}
{% block cdn_scripts %}<script src="{% static 'oscar/js/jquery/jquery.min.js' %}"></script>{% endblock %}
"""
MEDIA_ROOT.mkdir()
manual.append(BASE_DIR, {"myshop/urls.py": _URLS})
manual.append(BASE_DIR, manual.files("docs/oscar.md"))
manual.append(BASE_DIR, manual.files("docs/bundle-discount.md"))
manual.append(BASE_DIR, {"templates/oscar/base.html": _LOCAL_JQUERY})
sys.path.append(str(BASE_DIR))
exec((BASE_DIR / "myshop/settings.py").read_text())
