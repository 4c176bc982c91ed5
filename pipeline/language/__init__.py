"""What a turn means beside its words: whom it names, and what it answers. No model is involved."""
