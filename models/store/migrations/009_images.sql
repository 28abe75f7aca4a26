CREATE TABLE images (
    id           BIGSERIAL PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    description  TEXT NOT NULL,
    community_id BIGINT REFERENCES communities,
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
    deleted   BOOLEAN NOT NULL,
    UNIQUE (image_id, number)
);

-- A contract's frozen environment.
CREATE TABLE frozen_versions (
    contract_id BIGINT NOT NULL REFERENCES contracts,
    version_id  BIGINT NOT NULL REFERENCES image_versions,
    PRIMARY KEY (contract_id, version_id)
);
