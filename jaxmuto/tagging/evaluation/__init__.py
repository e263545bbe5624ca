"""Scores against gold tags, and the taggers to read them against."""
