"""An agent's HTML page in a call."""
