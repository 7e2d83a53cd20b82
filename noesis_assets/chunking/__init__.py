"""Text into passages."""
