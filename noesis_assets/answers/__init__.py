"""Answering a question from the index, with citations."""
