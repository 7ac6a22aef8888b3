"""A made-up grocer: synthetic products and orders for the demo."""
