"""Bytes into text with sections, for the formats that need no converter."""
