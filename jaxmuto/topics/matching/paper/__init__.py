"""The published method and its baselines."""
