"""What the stages work with: the store, the embedders and the converter."""
