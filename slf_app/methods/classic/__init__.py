"""Self-training, co-training and the two-stage method as their papers give them."""
