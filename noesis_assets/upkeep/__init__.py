"""Keeping the store small and quick, and erasing from it."""
