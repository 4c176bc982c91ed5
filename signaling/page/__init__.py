"""What the call page gets from the server, and what it sends."""
