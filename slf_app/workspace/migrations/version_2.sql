-- The tables of version 2, from those of version 1. schema.sql says what the columns mean.

ALTER TABLE corpora ADD COLUMN deleted_at REAL;
ALTER TABLE runs ADD COLUMN deleted_at REAL;
ALTER TABLE documents ADD COLUMN fields TEXT NOT NULL DEFAULT '{}';
ALTER TABLE documents ADD COLUMN text_field TEXT NOT NULL DEFAULT 'text';

ALTER TABLE sentences RENAME TO old_sentences;
DROP INDEX sentences_in_order;

CREATE TABLE annotators (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE
);
INSERT INTO annotators VALUES (1, 'Owner');

CREATE TABLE members (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    annotator INTEGER NOT NULL REFERENCES annotators,
    has_left INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (corpus, annotator)
);

CREATE TABLE sentences (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    is_live INTEGER NOT NULL DEFAULT 1,
    is_scoring INTEGER NOT NULL,
    draw INTEGER NOT NULL,
    folded TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX sentences_in_order ON sentences (corpus, is_live, document, start);
CREATE INDEX sentences_at_random ON sentences (corpus, is_live, is_scoring, draw);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    author INTEGER NOT NULL REFERENCES annotators,
    time REAL NOT NULL,
    client TEXT NOT NULL,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL DEFAULT '',
    target INTEGER,
    is_undone INTEGER NOT NULL DEFAULT 0,
    UNIQUE (client, number)
);
CREATE INDEX changes_by_target ON changes (target);

CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    sentence INTEGER NOT NULL REFERENCES sentences ON DELETE CASCADE,
    layer INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    status TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX answers_by_sentence ON answers (sentence);
CREATE INDEX answers_by_change ON answers (change);

CREATE TABLE current_answers (
    sentence INTEGER NOT NULL REFERENCES sentences ON DELETE CASCADE,
    layer INTEGER NOT NULL,
    corpus INTEGER NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (sentence, layer)
);
CREATE INDEX current_answers_by_status ON current_answers (corpus, layer, status);

CREATE TABLE comments (
    change INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    sentence INTEGER NOT NULL REFERENCES sentences ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX comments_by_sentence ON comments (sentence);

CREATE TABLE holds (
    sentence INTEGER NOT NULL REFERENCES sentences ON DELETE CASCADE,
    annotator INTEGER NOT NULL REFERENCES annotators,
    queue TEXT NOT NULL,
    place INTEGER NOT NULL,
    until REAL NOT NULL,
    PRIMARY KEY (sentence, annotator)
);

CREATE TABLE links (
    hash TEXT PRIMARY KEY,
    annotator INTEGER NOT NULL REFERENCES annotators
);

CREATE TABLE audits (
    corpus INTEGER PRIMARY KEY REFERENCES corpora ON DELETE CASCADE,
    run INTEGER NOT NULL,
    size INTEGER NOT NULL,
    population INTEGER NOT NULL,
    predicted TEXT NOT NULL
);

CREATE TABLE suggestions (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (corpus, document, start)
);

-- Version 1 took in only this many sentences of a raw text.
UPDATE corpora SET project = json_set(project, '$.has_more_text', json('true'))
WHERE json_extract(project, '$.raw') IS NOT NULL
    AND (SELECT count(*) FROM old_sentences WHERE corpus = corpora.id) >= 30000;

-- These methods had only their classic procedures.
UPDATE runs SET options = json_set(options, '$.classic', json('true'))
WHERE json_extract(options, '$.method') IN ('self-training', 'co-training', 'two-stage');
