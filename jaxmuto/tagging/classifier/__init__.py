"""The final tagger: softmax regression on word features, fitted to sampled and given tags."""
