-- Migrations are written for PostgreSQL; migrate.go adapts the one phrase that SQLite needs changed.
-- Times are Unix seconds and credits are millionths.

CREATE TABLE sites (
    id               BIGSERIAL PRIMARY KEY,
    name             TEXT NOT NULL UNIQUE,
    description      TEXT NOT NULL,
    driver           TEXT NOT NULL,
    time_zone        TEXT NOT NULL,
    boot_time        BIGINT NOT NULL,
    settings         TEXT NOT NULL,
    mark             TEXT NOT NULL,
    learned_overhead BIGINT NOT NULL DEFAULT 0,
    learned_boot     BIGINT NOT NULL DEFAULT 0,
    learned_rate     BIGINT NOT NULL DEFAULT 0,
    paused           BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE hosts (
    id         BIGSERIAL PRIMARY KEY,
    site_id    BIGINT NOT NULL REFERENCES sites,
    name       TEXT NOT NULL,
    cores      BIGINT NOT NULL,
    memory     BIGINT NOT NULL,
    gpus       BIGINT NOT NULL,
    bandwidth  BIGINT NOT NULL,
    gpu_model  TEXT NOT NULL,
    cpu_model  TEXT NOT NULL,
    speed      DOUBLE PRECISION NOT NULL,
    fabric     TEXT NOT NULL,
    subnet     TEXT NOT NULL,
    numa_nodes BIGINT NOT NULL,
    labels     TEXT,
    settings   TEXT NOT NULL,
    retired    BOOLEAN NOT NULL,
    UNIQUE (site_id, name)
);

CREATE TABLE pools (
    id          BIGSERIAL PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    kind        TEXT NOT NULL,
    site_id     BIGINT REFERENCES sites,
    size        BIGINT NOT NULL,
    rules       TEXT NOT NULL,
    ends        TEXT,
    server      TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE applications (
    id          BIGSERIAL PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    recipe      TEXT NOT NULL
);

CREATE TABLE communities (
    id          BIGSERIAL PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    contact     TEXT NOT NULL
);

CREATE TABLE tier_rules (
    tier        TEXT PRIMARY KEY,
    rank        BIGINT NOT NULL,
    timings     TEXT,
    promise     TEXT NOT NULL,
    preemptible BOOLEAN NOT NULL,
    may_preempt BOOLEAN NOT NULL
);
INSERT INTO tier_rules VALUES
    ('bronze', 1, '["queued"]', 'No promise; may be preempted', TRUE, FALSE),
    ('silver', 2, '["queued","fixed","flexible"]', 'Starts at the time booked', FALSE, TRUE),
    ('gold', 3, '["queued","fixed","flexible","urgent"]', 'Starts at the time booked, or now if it is urgent', FALSE, TRUE);

CREATE TABLE contracts (
    id           BIGSERIAL PRIMARY KEY,
    community_id BIGINT NOT NULL REFERENCES communities,
    name         TEXT NOT NULL UNIQUE,
    tier         TEXT NOT NULL,
    is_default   BOOLEAN NOT NULL,
    starts_at    BIGINT NOT NULL,
    ends_at      BIGINT NOT NULL,
    budget       BIGINT,
    prices       TEXT NOT NULL,
    guarantees   TEXT NOT NULL,
    sites        TEXT,
    hours        TEXT NOT NULL,
    standing     TEXT NOT NULL,
    renewal_id   BIGINT REFERENCES contracts,
    restricted   BOOLEAN NOT NULL DEFAULT FALSE,
    carry_over   TEXT NOT NULL,
    carried_in   BIGINT NOT NULL,
    carried_out  BIGINT NOT NULL,
    handed_over  BIGINT NOT NULL,
    -- Who could use a renewal when it last inherited that, to tell whether an admin has chosen since.
    inherited    TEXT NOT NULL DEFAULT '',
    used         BIGINT NOT NULL DEFAULT 0,
    committed    BIGINT NOT NULL DEFAULT 0,
    data         TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX contracts_community ON contracts (community_id);

-- Limits that were lowered, so that the audit can tell what they left from a breach.
CREATE TABLE lowerings (
    id          BIGSERIAL PRIMARY KEY,
    at          BIGINT NOT NULL,
    site_id     BIGINT REFERENCES sites,
    hosts       TEXT NOT NULL,
    cores       BIGINT NOT NULL,
    memory      BIGINT NOT NULL,
    gpus        BIGINT NOT NULL,
    bandwidth   BIGINT NOT NULL,
    overcommit  BIGINT NOT NULL,
    pool_id     BIGINT REFERENCES pools ON DELETE CASCADE,
    amount      BIGINT NOT NULL,
    contract_id BIGINT REFERENCES contracts,
    spent       BIGINT NOT NULL,
    kept        TEXT
);

-- The latest boot times and transfer rates that each site has shown.
CREATE TABLE pace_samples (
    id      BIGSERIAL PRIMARY KEY,
    site_id BIGINT NOT NULL REFERENCES sites,
    kind    TEXT NOT NULL,
    value   BIGINT NOT NULL
);
