"""Says to sound."""
