"""What the app keeps: corpora, annotations and runs, in SQLite and in files beside it."""
