"""What each summary is written from, and how: by extraction, or in prompts for an LLM."""
