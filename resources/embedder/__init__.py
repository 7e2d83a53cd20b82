"""Text into vectors, on this machine or through litellm."""
