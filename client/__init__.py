"""Calls sayline's tools from Python. This is the package's only public module."""

from .tools import ToolError, Tools, connect

__all__ = ["ToolError", "Tools", "connect"]
