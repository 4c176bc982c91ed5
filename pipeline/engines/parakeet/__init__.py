"""Parakeet, a transducer that recognises whole clips and times their words."""
