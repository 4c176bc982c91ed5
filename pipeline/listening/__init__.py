"""Sound to turns."""
