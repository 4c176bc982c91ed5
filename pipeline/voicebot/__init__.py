"""The voicebot, which submits says like any agent."""
