"""What a causal language model expects of each word."""
