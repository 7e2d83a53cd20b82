"""Noesis keeps a LanceDB search index exactly in step with its sources."""
