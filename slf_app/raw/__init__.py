"""Raw text, tokenised once into shards, and passes over it."""
