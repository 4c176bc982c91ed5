"""Piper, the synthesiser."""
