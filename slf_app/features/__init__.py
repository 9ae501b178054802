"""What a tagger knows about a word: its spelling, word lists, SLF tables and word vectors."""
