-- The tables of version 2, from those of version 1. schema.sql says what the columns mean.

ALTER TABLE corpora ADD COLUMN deleted_at REAL;
ALTER TABLE runs ADD COLUMN deleted_at REAL;
