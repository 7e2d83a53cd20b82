"""Plain data types and pure helpers. Every other package may import these."""
