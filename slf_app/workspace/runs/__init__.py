"""Training in the background: the queue, its workers, and what they record."""
