"""What is known of a matching before the corpora are seen."""
