"""The home and its settings."""
