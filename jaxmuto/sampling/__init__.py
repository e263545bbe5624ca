"""Draws, the chain driver, devices and diagnostics. Nothing here knows of language."""
