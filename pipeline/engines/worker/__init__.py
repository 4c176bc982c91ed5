"""A call server's side of `sayline worker`."""
