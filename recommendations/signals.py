from django.dispatch import Signal

run_published = Signal()
"""Sent with `run` once a run's rules are live: after mining, confirming a held run, or rolling back."""
