-- Version 3. Ids are never reused, so that a cache may be keyed by them.
-- Labels are named by their ids, which the project's JSON gives them.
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
    fields TEXT NOT NULL DEFAULT '{}',   -- JSON: the rest of the record that it came in
    text_field TEXT NOT NULL DEFAULT 'text',
    PRIMARY KEY (corpus, number)
);

-- The first is the workspace's owner.
CREATE TABLE annotators (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE
);
INSERT INTO annotators VALUES (1, 'Owner');

-- Who labels a corpus beside the owner.
CREATE TABLE members (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    annotator INTEGER NOT NULL REFERENCES annotators,
    has_left INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (corpus, annotator)
);

-- Units of work. A row's text and tokens never change. A split or a join retires rows and adds new ones.
CREATE TABLE sentences (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,              -- in characters of the document
    stop INTEGER NOT NULL,
    is_live INTEGER NOT NULL DEFAULT 1,
    is_scoring INTEGER NOT NULL,         -- of the random sample that the suggestions are scored on
    draw INTEGER NOT NULL,               -- its place in a random order
    folded TEXT NOT NULL,                -- its tokens in lower case, to search in
    content TEXT NOT NULL                -- JSON: tokens, offsets and columns
);
CREATE INDEX sentences_in_order ON sentences (corpus, is_live, document, start, stop);
CREATE INDEX sentences_at_random ON sentences (corpus, is_live, is_scoring, draw);

-- Everything that was done in the annotator. For an editor's event, this row is its receipt.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    author INTEGER NOT NULL REFERENCES annotators,
    time REAL NOT NULL,
    client TEXT NOT NULL,                -- the browser tab, which numbers its events
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL DEFAULT '',     -- a refusal's cause, a phrase, swapped sentences or old labels
    target INTEGER,                      -- the change that an undo or a redo acts on
    is_undone INTEGER NOT NULL DEFAULT 0,
    UNIQUE (client, number)
);
CREATE INDEX changes_by_target ON changes (target);

-- What was said of a stretch of text. Rows are only ever added.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    corpus INTEGER NOT NULL,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,              -- in characters of the document
    stop INTEGER NOT NULL,
    reach_start INTEGER NOT NULL,        -- its spans may reach beyond the stretch
    reach_stop INTEGER NOT NULL,
    layer INTEGER NOT NULL,              -- an annotator's id, or 0 for a ruling
    seen INTEGER NOT NULL,               -- the version that it was made from
    status TEXT NOT NULL,                -- new, accepted, skipped, flagged, disputed or edited
    content TEXT NOT NULL                -- JSON: the labels that it is for, spans, cuts, suggestions
);
CREATE INDEX answers_by_place ON answers (corpus, document, reach_start, reach_stop);
CREATE INDEX answers_by_change ON answers (change);

-- Each sentence as the answers leave it, to hand out work by. It can be derived again at any time.
-- Layer 0 is the corpus: the ruling, or else what the annotators agree on.
CREATE TABLE current_answers (
    sentence INTEGER NOT NULL REFERENCES sentences ON DELETE CASCADE,
    layer INTEGER NOT NULL,
    corpus INTEGER NOT NULL,
    version INTEGER NOT NULL,            -- the latest change that it takes in
    status TEXT NOT NULL,
    content TEXT NOT NULL,
    is_ruled INTEGER NOT NULL,
    PRIMARY KEY (sentence, layer)
);
CREATE INDEX current_answers_by_status ON current_answers (corpus, layer, status);

CREATE TABLE comments (
    change INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    text TEXT NOT NULL
);

-- The sentences that are in an annotator's queue, and so in nobody else's.
CREATE TABLE holds (
    sentence INTEGER NOT NULL REFERENCES sentences ON DELETE CASCADE,
    annotator INTEGER NOT NULL REFERENCES annotators,
    queue TEXT NOT NULL,
    place INTEGER NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (sentence, annotator)
);

-- Predictions from a file, in characters of the document.
CREATE TABLE suggestions (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    label INTEGER NOT NULL,
    PRIMARY KEY (corpus, document, start, stop, label)
);

-- The personal links of a team. Their tokens are not stored.
CREATE TABLE links (
    hash TEXT PRIMARY KEY,
    annotator INTEGER NOT NULL REFERENCES annotators
);

-- A corpus that is a random sample of a run's output.
CREATE TABLE audits (
    corpus INTEGER PRIMARY KEY REFERENCES corpora ON DELETE CASCADE,
    run INTEGER NOT NULL,
    size INTEGER NOT NULL,
    population INTEGER NOT NULL,         -- the sentences that it was drawn from
    predicted TEXT NOT NULL              -- JSON: the model's spans, by document and offsets
);

CREATE TABLE learning_curve (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    sentences INTEGER NOT NULL,
    scored INTEGER NOT NULL,
    f1 REAL NOT NULL,
    counts TEXT NOT NULL DEFAULT '{}',   -- JSON: the spans learned from, by label
    scores TEXT NOT NULL DEFAULT '{}',   -- JSON: correct, predicted and gold spans, by label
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
