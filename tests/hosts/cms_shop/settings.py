"""The demo shop inside django CMS, with wagtail-cache at hand. It runs on SQLite alone."""

import os

os.environ["ALSOBOUGHT_TEST_DATABASE"] = "sqlite"

from tests.settings import *  # noqa: F403
from tests.settings import INSTALLED_APPS, MIDDLEWARE, TEMPLATES

CMS_APPS = ["django.contrib.sites", "cms", "menus", "treebeard", "sekizai"]
INSTALLED_APPS = ["tests.hosts.cms_shop", *INSTALLED_APPS, *CMS_APPS]
MIDDLEWARE = [
    *MIDDLEWARE[:-1],
    "cms.middleware.user.CurrentUserMiddleware",
    "cms.middleware.page.CurrentPageMiddleware",
    "cms.middleware.toolbar.ToolbarMiddleware",
    MIDDLEWARE[-1],
]
TEMPLATES[0]["OPTIONS"]["context_processors"] += [
    "sekizai.context_processors.sekizai",
    "cms.context_processors.cms_settings",
]
ROOT_URLCONF = "tests.hosts.cms_shop.urls"
SITE_ID = 1
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English")]
CMS_TEMPLATES = [("in_template.html", "Shelves in the template"), ("in_plugin.html", "Shelves in a plugin")]
