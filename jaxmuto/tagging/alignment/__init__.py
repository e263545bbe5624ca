"""Word alignment: links between pairs of languages, and the aligned sets made from them."""
