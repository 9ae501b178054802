"""How good predictions are: scores, significance and kinds of error."""
