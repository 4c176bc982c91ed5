"""Metrics, and the log of slow turns. They only observe."""
