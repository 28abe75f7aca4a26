-- Long texts are stored once, however many bookings have them. A booking that names one has those fields empty in its own row.
CREATE TABLE texts (
    digest TEXT PRIMARY KEY,
    body   TEXT NOT NULL
);
ALTER TABLE bookings ADD COLUMN text_digest TEXT NOT NULL DEFAULT '';
CREATE INDEX bookings_text ON bookings (text_digest) WHERE text_digest <> '';

-- What a person has added to the book on one day, in bytes.
ALTER TABLE people ADD COLUMN stored_on BIGINT NOT NULL DEFAULT 0;
ALTER TABLE people ADD COLUMN stored BIGINT NOT NULL DEFAULT 0;
