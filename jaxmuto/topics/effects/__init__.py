"""How metadata change the prevalence of a fitted model's topics."""
