"""Fetching web pages. It returns bytes and writes nothing."""
