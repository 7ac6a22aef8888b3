"""The entry point for a web server: `gunicorn shop.wsgi`."""

from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()
