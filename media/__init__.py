"""Audio to and from a peer. Private."""
