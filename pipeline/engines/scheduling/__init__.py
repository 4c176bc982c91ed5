"""Runs the models' steps on threads, and copes with a model that fails or hangs."""
