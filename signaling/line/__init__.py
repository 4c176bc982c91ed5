"""A running call, behind the facade `Line`, and the switchboard that holds them all."""
