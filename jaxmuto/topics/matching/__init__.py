"""The M-step: matchings of words, with a folder for each method."""
