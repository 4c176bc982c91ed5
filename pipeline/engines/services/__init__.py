"""Speech services over HTTP."""
