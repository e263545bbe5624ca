"""Configs, grids, run folders and their comparison."""
