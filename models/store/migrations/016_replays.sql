CREATE TABLE replays (
    id         BIGSERIAL PRIMARY KEY,
    person_id  BIGINT NOT NULL REFERENCES people,
    asked_at   BIGINT NOT NULL,
    name       TEXT NOT NULL,
    site_id    BIGINT REFERENCES sites ON DELETE CASCADE,
    file       TEXT NOT NULL,
    policies   TEXT NOT NULL,
    processors BIGINT NOT NULL,
    guessed    BOOLEAN NOT NULL,
    percent    BIGINT NOT NULL,
    finished   BOOLEAN NOT NULL,
    error      TEXT NOT NULL,
    skipped    TEXT,
    trials     TEXT
);
