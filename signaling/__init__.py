"""Calls, and the ways in to them: HTTP for people, MCP for agents. Private."""
