"""Which files a folder holds, and their bytes."""
