"""Coding clients' hooks: the server's routes for them, and their own JSON."""
