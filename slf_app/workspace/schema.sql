-- Version 2. Ids are never reused, so that a cache may be keyed by them.
-- A change here needs its twin in migrations/; a test compares the two.

CREATE TABLE corpora (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,                  -- labelled, raw, lists or table
    about TEXT NOT NULL,                 -- JSON: credit, and for a file its path and how to read it
    revision INTEGER NOT NULL DEFAULT 0, -- counts the edits made in the annotator
    project TEXT,                        -- JSON, once the corpus has been opened in the annotator
    deleted_at REAL                      -- set while a deletion can still be undone
);

CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    summary TEXT NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (corpus, revision)
);

CREATE TABLE colours (
    label TEXT PRIMARY KEY,
    colour TEXT NOT NULL
);

CREATE TABLE documents (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    number INTEGER NOT NULL,
    name TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (corpus, number)
);

CREATE TABLE sentences (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    status TEXT NOT NULL,                -- new, accepted, skipped or flagged
    held_out INTEGER NOT NULL,
    draw INTEGER NOT NULL,               -- its place in a random order
    folded TEXT NOT NULL,                -- its tokens in lower case, to search in
    content TEXT NOT NULL                -- JSON: tokens, offsets, spans and columns
);
CREATE UNIQUE INDEX sentences_in_order ON sentences (corpus, document, start);
CREATE INDEX sentences_by_status ON sentences (corpus, status, held_out, draw);

CREATE TABLE learning_curve (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    sentences INTEGER NOT NULL,
    scored INTEGER NOT NULL,
    f1 REAL NOT NULL,
    PRIMARY KEY (corpus, sentences)
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    family INTEGER NOT NULL,
    name TEXT NOT NULL,
    options TEXT NOT NULL,
    inputs TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'queued',
    process INTEGER,
    activity TEXT NOT NULL DEFAULT '',
    share REAL,
    seconds_left REAL,
    cause TEXT NOT NULL DEFAULT '',
    facts TEXT NOT NULL DEFAULT '{}',
    kept INTEGER,
    caution REAL,
    deleted_at REAL
);

CREATE TABLE needs (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    corpus INTEGER NOT NULL REFERENCES corpora,
    PRIMARY KEY (run, corpus)
);

CREATE TABLE rounds (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    additions BLOB NOT NULL,
    PRIMARY KEY (run, number)
);

-- The sentences that runs were scored on, once for all the runs that share them.
CREATE TABLE exams (
    digest TEXT PRIMARY KEY,
    content BLOB NOT NULL
);

CREATE TABLE predictions (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    split TEXT NOT NULL,
    exam TEXT NOT NULL REFERENCES exams,
    mentions BLOB NOT NULL,
    PRIMARY KEY (run, split)
);
