"""What the app keeps, in SQLite and in files beside it."""
