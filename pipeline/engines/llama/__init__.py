"""The voicebot's built-in language model."""
