"""`python -m shop.demo`: set the shop up, and run it with a Celery worker and beat."""
