"""Whether the index is what it should be. Nothing here writes or calls a model."""
