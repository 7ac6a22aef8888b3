"""The reusable Django app: mines the host's orders and serves "customers also bought"."""
