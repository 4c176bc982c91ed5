"""Puts an agent that speaks the Agent Client Protocol into a call."""
