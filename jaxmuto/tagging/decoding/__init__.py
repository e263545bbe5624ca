"""Tagging new text, on the host."""
