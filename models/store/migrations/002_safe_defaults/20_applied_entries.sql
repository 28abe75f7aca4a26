-- What federation files gave when they were last applied, to tell their changes from those made on pages.
CREATE TABLE applied_entries (
    id      BIGSERIAL PRIMARY KEY,
    things  TEXT NOT NULL,
    given   TEXT NOT NULL,
    file    TEXT NOT NULL,
    dropped BOOLEAN NOT NULL
);
