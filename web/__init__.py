"""The call page: plain ES modules, with no build step. Private."""
