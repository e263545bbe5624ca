"""Files and strings to token ids."""
