"""The parts of `stages.py`."""
