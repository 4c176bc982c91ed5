"""The adapter that makes a stream of a model that takes whole clips."""
