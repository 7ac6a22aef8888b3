"""A mining run, from the host's order lines to published rules. `pipeline` is the way in."""
