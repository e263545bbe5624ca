"""From users' text, lexicons and links to the arrays that the kernels read."""
