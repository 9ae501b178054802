"""Text as the engine sees it: tokens, sentence ends, batches and tag schemes."""
