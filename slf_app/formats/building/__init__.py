"""From what the readers yield to a corpus, whatever the format was."""
