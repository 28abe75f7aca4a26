CREATE TABLE people (
    id        BIGSERIAL PRIMARY KEY,
    issuer    TEXT NOT NULL,
    subject   TEXT NOT NULL,
    email     TEXT NOT NULL,
    name      TEXT NOT NULL,
    time_zone TEXT NOT NULL
);
CREATE UNIQUE INDEX people_identity ON people (issuer, subject) WHERE subject <> '';
-- Only a placeholder's address or a verified one is stored, and each names one person.
CREATE UNIQUE INDEX people_email ON people (email) WHERE email <> '';

CREATE TABLE grants (
    id           BIGSERIAL PRIMARY KEY,
    person_id    BIGINT NOT NULL REFERENCES people,
    role         TEXT NOT NULL,
    community_id BIGINT REFERENCES communities ON DELETE CASCADE,
    site_id      BIGINT REFERENCES sites ON DELETE CASCADE,
    source       TEXT NOT NULL
);
CREATE UNIQUE INDEX grants_once ON grants (person_id, role, COALESCE(community_id, 0), COALESCE(site_id, 0), source);
CREATE INDEX grants_community ON grants (community_id);

CREATE TABLE group_rules (
    id           BIGSERIAL PRIMARY KEY,
    group_name   TEXT NOT NULL,
    role         TEXT NOT NULL,
    community_id BIGINT REFERENCES communities ON DELETE CASCADE,
    site_id      BIGINT REFERENCES sites ON DELETE CASCADE
);

CREATE TABLE credentials (
    id         BIGSERIAL PRIMARY KEY,
    person_id  BIGINT NOT NULL REFERENCES people,
    kind       TEXT NOT NULL,
    digest     TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    issued_at  BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    used_at    BIGINT NOT NULL
);
CREATE INDEX credentials_person ON credentials (person_id);

CREATE TABLE feeds (
    id           BIGSERIAL PRIMARY KEY,
    person_id    BIGINT NOT NULL REFERENCES people,
    secret       TEXT NOT NULL UNIQUE,
    community_id BIGINT REFERENCES communities ON DELETE CASCADE,
    site_id      BIGINT REFERENCES sites ON DELETE CASCADE,
    pool_id      BIGINT REFERENCES pools ON DELETE CASCADE,
    issued_at    BIGINT NOT NULL
);
CREATE INDEX feeds_person ON feeds (person_id);

CREATE TABLE ssh_keys (
    id          BIGSERIAL PRIMARY KEY,
    person_id   BIGINT NOT NULL REFERENCES people,
    line        TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    name        TEXT NOT NULL,
    added_at    BIGINT NOT NULL,
    UNIQUE (person_id, fingerprint)
);
