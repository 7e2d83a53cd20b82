"""The outlines of a source's files, linked into symbols and the edges between them."""
