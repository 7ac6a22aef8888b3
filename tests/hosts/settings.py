"""What `django-admin startproject` gives each host, with databases that belong to the test session."""

import os
import tempfile
from pathlib import Path

import dj_database_url

if "HOST_STATE_DIR" not in os.environ:  # a child process of the session finds it set
    _state = tempfile.TemporaryDirectory(prefix="alsobought-host-")
    os.environ["HOST_STATE_DIR"] = _state.name
BASE_DIR = Path(os.environ["HOST_STATE_DIR"])


def database(name, **entries):
    """A SQLite file, or a database on the server at HOST_DATABASE_URL."""
    if url := os.environ.get("HOST_DATABASE_URL"):
        entry = dj_database_url.parse(url) | {"NAME": f"test_{name}"}
    else:
        entry = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(BASE_DIR / f"{name}.sqlite3")}
        entry["OPTIONS"] = {"timeout": 60}  # on a busy machine, a request can take more than the usual 5 s
        if entries.get("ATOMIC_REQUESTS"):  # as the check E021 asks
            entry["OPTIONS"]["transaction_mode"] = "IMMEDIATE"
    return entry | {"TEST": {"NAME": entry["NAME"], "DEPENDENCIES": []}} | entries


SECRET_KEY = "for tests only"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
MEDIA_URL = "/media/"
MEDIA_ROOT = BASE_DIR / "media"
