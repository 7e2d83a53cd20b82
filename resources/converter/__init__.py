"""PDF, Office, HTML and images into text, in worker processes that can be killed."""
