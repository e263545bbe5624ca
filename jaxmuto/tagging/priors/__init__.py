"""Pseudo-counts for the emissions."""
