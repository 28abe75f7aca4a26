CREATE TABLE datasets (
    id          BIGSERIAL PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    size        BIGINT NOT NULL,
    sha256      TEXT NOT NULL,
    owner       TEXT NOT NULL,
    readers     TEXT,
    is_public   BOOLEAN NOT NULL,
    rules       TEXT NOT NULL,
    replicas    TEXT
);

-- A copy names its dataset without a reference, since it must still be removed after that has been.
CREATE TABLE dataset_copies (
    dataset   TEXT NOT NULL,
    site_id   BIGINT NOT NULL REFERENCES sites ON DELETE CASCADE,
    state     TEXT NOT NULL,
    path      TEXT NOT NULL,
    size      BIGINT NOT NULL,
    source    TEXT NOT NULL,
    moved     BIGINT NOT NULL,
    sha256    TEXT NOT NULL,
    since     BIGINT NOT NULL,
    used_at   BIGINT NOT NULL,
    failed    TEXT,
    error     TEXT NOT NULL,
    retry_at  BIGINT NOT NULL,
    erase_for TEXT,
    PRIMARY KEY (site_id, dataset)
);
