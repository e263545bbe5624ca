"""Search across languages."""
