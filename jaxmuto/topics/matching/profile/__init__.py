"""The default method, which matches words by their profiles."""
