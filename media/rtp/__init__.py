"""Packets to samples and back: their order, Opus, and when each is due."""
