"""The Claude Code plugin. It is a package so that every installation has its files."""
