"""Multilingual topic models and part-of-speech taggers in JAX and NumPyro."""
