"""Which files a folder or a commit holds, and their bytes."""
