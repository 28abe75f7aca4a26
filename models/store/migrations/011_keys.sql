CREATE TABLE ssh_keys (
    id          BIGSERIAL PRIMARY KEY,
    person_id   BIGINT NOT NULL REFERENCES people,
    line        TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    name        TEXT NOT NULL,
    added_at    BIGINT NOT NULL,
    UNIQUE (person_id, fingerprint)
);
