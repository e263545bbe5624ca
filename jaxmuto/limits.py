"""The largest inputs accepted. Past one of these, jaxmuto refuses before it computes."""

CHAINS = 1024
LANGUAGES = 128
LINE_CHARACTERS = 100_000_000
RUNS = 10_000
SWEEPS = 10_000_000
TAGS = 128
TOKENS = 1_000_000_000
TOPICS = 4096
VOCABULARY = 500_000
WORD_TYPES = 4_000_000
