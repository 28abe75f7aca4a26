CREATE TABLE images (
    id           BIGSERIAL PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    description  TEXT NOT NULL,
    community_id BIGINT REFERENCES communities,
    owner_id     BIGINT REFERENCES people,
    classes      TEXT,
    licence      TEXT NOT NULL,
    login        TEXT NOT NULL
);

CREATE TABLE image_versions (
    id        BIGSERIAL PRIMARY KEY,
    image_id  BIGINT NOT NULL REFERENCES images,
    number    BIGINT NOT NULL,
    digest    TEXT NOT NULL,
    format    TEXT NOT NULL,
    size      BIGINT NOT NULL,
    disk_size BIGINT NOT NULL,
    source    TEXT NOT NULL,
    added_by  TEXT NOT NULL,
    added_at  BIGINT NOT NULL,
    from_file BOOLEAN NOT NULL,
    deleted   BOOLEAN NOT NULL,
    UNIQUE (image_id, number)
);

-- A contract's frozen environment.
CREATE TABLE frozen_versions (
    contract_id BIGINT NOT NULL REFERENCES contracts,
    version_id  BIGINT NOT NULL REFERENCES image_versions,
    PRIMARY KEY (contract_id, version_id)
);

CREATE TABLE image_copies (
    host_id   BIGINT NOT NULL REFERENCES hosts ON DELETE CASCADE,
    digest    TEXT NOT NULL,
    site_id   BIGINT NOT NULL REFERENCES sites ON DELETE CASCADE,
    state     TEXT NOT NULL,
    origin    TEXT NOT NULL,
    pinned    BOOLEAN NOT NULL,
    size      BIGINT NOT NULL,
    sent      BIGINT NOT NULL,
    since     BIGINT NOT NULL,
    used_at   BIGINT NOT NULL,
    failures  BIGINT NOT NULL,
    error     TEXT NOT NULL,
    disk_full BOOLEAN NOT NULL,
    retry_at  BIGINT NOT NULL,
    PRIMARY KEY (host_id, digest)
);
CREATE INDEX image_copies_by_site ON image_copies (site_id);
CREATE INDEX image_copies_by_digest ON image_copies (digest);

-- Files that a worker is to fetch into the catalogue, or could not.
CREATE TABLE fetches (
    id        BIGSERIAL PRIMARY KEY,
    person_id BIGINT NOT NULL REFERENCES people,
    image     TEXT NOT NULL,
    address   TEXT NOT NULL,
    spec      TEXT NOT NULL,
    asked_at  BIGINT NOT NULL,
    size      BIGINT NOT NULL,
    received  BIGINT NOT NULL,
    error     TEXT NOT NULL
);

-- How the forecasts of images have fared at each site.
CREATE TABLE guesses (
    site_id BIGINT PRIMARY KEY REFERENCES sites ON DELETE CASCADE,
    sent    BIGINT NOT NULL,
    hits    BIGINT NOT NULL,
    moved   BIGINT NOT NULL,
    used    BIGINT NOT NULL
);
