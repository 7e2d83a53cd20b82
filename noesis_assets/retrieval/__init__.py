"""Reading the index: search, documents, status and export."""
