"""Saleor has an app with the label "auth", and no models in it."""
