"""Web pages on their way into a web source: fetching for review, approval and refresh."""
