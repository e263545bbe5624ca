"""MuTo: shared topics and a word matching from unaligned text."""
