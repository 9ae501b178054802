-- The tables of version 3, from those of version 2. schema.sql says what the columns mean.

ALTER TABLE answers RENAME TO old_answers;
ALTER TABLE comments RENAME TO old_comments;
ALTER TABLE suggestions RENAME TO old_suggestions;
DROP INDEX answers_by_change;
DROP TABLE current_answers;
DROP INDEX sentences_in_order;
CREATE INDEX sentences_in_order ON sentences (corpus, is_live, document, start, stop);

CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
    corpus INTEGER NOT NULL,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    reach_start INTEGER NOT NULL,
    reach_stop INTEGER NOT NULL,
    layer INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    status TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX answers_by_place ON answers (corpus, document, reach_start, reach_stop);
CREATE INDEX answers_by_change ON answers (change);

CREATE TABLE current_answers (
    sentence INTEGER NOT NULL REFERENCES sentences ON DELETE CASCADE,
    layer INTEGER NOT NULL,
    corpus INTEGER NOT NULL,
    version INTEGER NOT NULL,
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

CREATE TABLE suggestions (
    corpus INTEGER NOT NULL REFERENCES corpora ON DELETE CASCADE,
    document INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    label INTEGER NOT NULL,
    PRIMARY KEY (corpus, document, start, stop, label)
);

INSERT INTO comments
SELECT change, document, start, stop, text FROM old_comments JOIN sentences ON id = sentence;
DROP TABLE old_comments;

ALTER TABLE learning_curve ADD COLUMN counts TEXT NOT NULL DEFAULT '{}';
ALTER TABLE learning_curve ADD COLUMN scores TEXT NOT NULL DEFAULT '{}';

-- A project's versions lacked the text that was not accepted. Those that runs saw stay for them,
-- below every revision, so that the project's next version is made from its answers.
DELETE FROM versions WHERE revision > 0
    AND id NOT IN (SELECT value FROM runs, json_each(inputs, '$.versions'));
UPDATE versions SET revision = -id WHERE revision > 0;
