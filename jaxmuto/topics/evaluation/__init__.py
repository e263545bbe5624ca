"""Metrics of a fitted model, and the protocol that holds documents out."""
