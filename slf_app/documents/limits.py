"""How large an input may be. docs/formats.md lists these for users."""

MB = 1_000_000

UPLOAD_BYTES = 1_000 * MB
LABELLED_BYTES = 300 * MB  # unpacked; a labelled corpus is held in memory
ARCHIVE_BYTES = 20_000 * MB  # unpacked; raw text streams
ARCHIVE_FILES = 200_000
RECORD_CHARS = 50 * MB  # one line of JSON Lines, or one cell
COLUMN_LINE_CHARS = 20_000
SENTENCE_TOKENS = 20_000
TOKEN_CHARS = 2_000
LABELS = 500
LABEL_CHARS = 200

# How much is held at once of an input that streams.
PART_TOKENS = 50_000  # a longer document of tokens is passed on in parts
TAGGED_CHARS = 300_000  # a block that is tagged becomes an object for each token
