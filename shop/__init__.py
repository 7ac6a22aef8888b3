"""The demo shop: a small storefront that hosts the recommendations app as any Django project would."""

# Loaded with Django, so that tasks queued from a web process go to the shop's broker.
from shop.celery import app as celery_app

__all__ = ["celery_app"]
