"""Whisper, a recogniser of whole clips."""
