"""Other products, run under the same caller."""
