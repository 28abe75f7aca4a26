-- The one row whose lock every write to capacity or money takes.
CREATE TABLE calendar (
    id      BIGINT PRIMARY KEY CHECK (id = 1),
    version BIGINT NOT NULL,
    clock   BIGINT NOT NULL,
    demo    BOOLEAN NOT NULL,
    -- How long from now a booking may start, if the federation file has said.
    ahead   BIGINT
);
INSERT INTO calendar VALUES (1, 0, 0, FALSE, NULL);

CREATE TABLE changes (
    version BIGSERIAL PRIMARY KEY,
    at      BIGINT NOT NULL,
    edits   TEXT,
    reload  BOOLEAN NOT NULL
);

CREATE TABLE workflows (
    id               BIGSERIAL PRIMARY KEY,
    name             TEXT NOT NULL,
    owner_id         BIGINT NOT NULL REFERENCES people,
    community_id     BIGINT NOT NULL REFERENCES communities,
    window_starts_at BIGINT NOT NULL,
    window_ends_at   BIGINT NOT NULL,
    items            TEXT NOT NULL,
    idempotency_key  TEXT NOT NULL,
    request_digest   TEXT NOT NULL,
    booked_at        BIGINT NOT NULL
);
CREATE INDEX workflows_community ON workflows (community_id, id);
CREATE UNIQUE INDEX workflows_idempotency ON workflows (owner_id, idempotency_key) WHERE idempotency_key <> '';

CREATE TABLE series (
    id        BIGSERIAL PRIMARY KEY,
    rule      TEXT NOT NULL,
    time_zone TEXT NOT NULL
);

CREATE TABLE bookings (
    id               BIGSERIAL PRIMARY KEY,
    uid              TEXT NOT NULL,
    sequence         BIGINT NOT NULL,
    name             TEXT NOT NULL,
    owner_id         BIGINT NOT NULL REFERENCES people,
    community_id     BIGINT NOT NULL REFERENCES communities,
    contract_id      BIGINT NOT NULL REFERENCES contracts,
    state            TEXT NOT NULL,
    outcome          TEXT NOT NULL,
    reason           TEXT NOT NULL,
    timing           TEXT NOT NULL,
    starts_at        BIGINT NOT NULL,
    ends_at          BIGINT NOT NULL,
    window_starts_at BIGINT NOT NULL,
    window_ends_at   BIGINT NOT NULL,
    frozen           BOOLEAN NOT NULL,
    eager            BOOLEAN NOT NULL,
    parts            TEXT,
    pools            TEXT,
    application      TEXT NOT NULL,
    run              TEXT NOT NULL,
    user_data        TEXT NOT NULL,
    cores            BIGINT NOT NULL,
    gpus             BIGINT NOT NULL,
    approvals        TEXT,
    decide_by        BIGINT NOT NULL,
    guarantees       TEXT NOT NULL,
    prices           TEXT NOT NULL,
    items            TEXT,
    cost             BIGINT NOT NULL,
    cancel_fee       BIGINT NOT NULL,
    idempotency_key  TEXT NOT NULL,
    request_digest   TEXT NOT NULL,
    booked_at        BIGINT NOT NULL,
    changed_at       BIGINT NOT NULL,
    started_at       BIGINT NOT NULL,
    ended_at         BIGINT NOT NULL,
    delivery         TEXT,
    queue            TEXT,
    run_of           BIGINT REFERENCES bookings,
    moved            TEXT,
    dependent        BOOLEAN NOT NULL DEFAULT FALSE,
    workflow_id      BIGINT REFERENCES workflows,
    workflow_item    BIGINT NOT NULL DEFAULT 0,
    claiming         TEXT,
    policy           TEXT NOT NULL DEFAULT '',
    series_id        BIGINT REFERENCES series,
    sharing          TEXT
);
CREATE INDEX bookings_community ON bookings (community_id, ends_at);
CREATE INDEX bookings_owner ON bookings (owner_id, ends_at);
CREATE UNIQUE INDEX bookings_idempotency ON bookings (owner_id, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX bookings_underway ON bookings (ends_at) WHERE state IN ('starting', 'active', 'ending');
CREATE INDEX bookings_pending ON bookings (decide_by) WHERE state = 'pending';
CREATE INDEX bookings_movable ON bookings (id) WHERE state = 'confirmed' AND timing = 'flexible';
-- What is found at a site names its booking by this.
CREATE INDEX bookings_by_uid ON bookings (uid);
CREATE INDEX bookings_queued_runs ON bookings (ended_at) WHERE timing = 'queued' AND started_at > 0;
CREATE INDEX bookings_workflow ON bookings (workflow_id) WHERE workflow_id IS NOT NULL;
CREATE INDEX bookings_claiming ON bookings (ended_at) WHERE claiming IS NOT NULL;
CREATE INDEX bookings_series ON bookings (series_id) WHERE series_id IS NOT NULL;
-- Lists are read by state in order of start. The last columns let them be searched and sorted without reading the rows, which are wide.
CREATE INDEX bookings_owner_state ON bookings (owner_id, state, starts_at, id, ends_at, run_of, community_id, cost, name);
CREATE INDEX bookings_community_state ON bookings (community_id, state, starts_at, id, ends_at, run_of, owner_id, cost, name);
CREATE INDEX bookings_state ON bookings (state, starts_at, id, ends_at, run_of, owner_id, cost, name);

CREATE TABLE maintenances (
    id         BIGSERIAL PRIMARY KEY,
    site_id    BIGINT REFERENCES sites,
    hosts      TEXT NOT NULL,
    pool_id    BIGINT REFERENCES pools,
    amount     BIGINT NOT NULL,
    starts_at  BIGINT NOT NULL,
    ends_at    BIGINT NOT NULL,
    reason     TEXT NOT NULL,
    created_by BIGINT REFERENCES people
);

CREATE TABLE holds (
    id                BIGSERIAL PRIMARY KEY,
    booking_id        BIGINT REFERENCES bookings,
    maintenance_id    BIGINT REFERENCES maintenances,
    starts_at         BIGINT NOT NULL,
    ends_at           BIGINT NOT NULL,
    site_id           BIGINT REFERENCES sites,
    pool_id           BIGINT REFERENCES pools,
    amount            BIGINT NOT NULL,
    part              BIGINT NOT NULL,
    hosts             TEXT NOT NULL,
    instances         BIGINT NOT NULL,
    cores             BIGINT NOT NULL,
    memory            BIGINT NOT NULL,
    gpus              BIGINT NOT NULL,
    bandwidth         BIGINT NOT NULL,
    pinned            BOOLEAN NOT NULL,
    outside           BOOLEAN NOT NULL,
    pins              TEXT,
    yield             TEXT,
    vacated           BOOLEAN NOT NULL,
    version_id        BIGINT,
    staging_starts_at BIGINT NOT NULL,
    staging_ends_at   BIGINT NOT NULL,
    reporter_id       BIGINT REFERENCES sites,
    inputs            TEXT,
    CHECK (starts_at < ends_at)
);
CREATE INDEX holds_booking ON holds (booking_id);
CREATE INDEX holds_maintenance ON holds (maintenance_id) WHERE maintenance_id IS NOT NULL;
CREATE INDEX holds_time ON holds (ends_at, starts_at);

CREATE TABLE ledger_entries (
    id          BIGSERIAL PRIMARY KEY,
    contract_id BIGINT NOT NULL REFERENCES contracts,
    booking_id  BIGINT REFERENCES bookings,
    at          BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    committed   BIGINT NOT NULL,
    used        BIGINT NOT NULL,
    starts_at   BIGINT NOT NULL,
    ends_at     BIGINT NOT NULL,
    month       BIGINT NOT NULL,
    site_id     BIGINT REFERENCES sites,
    pool        TEXT NOT NULL,
    fault_of    BIGINT REFERENCES sites,
    borne_by    BIGINT REFERENCES sites
);
CREATE INDEX ledger_booking ON ledger_entries (booking_id);
-- Partial, so that making a booking does not pay for it.
CREATE INDEX ledger_statement ON ledger_entries (contract_id, month, id) WHERE month > 0;

CREATE TABLE events (
    id           BIGSERIAL PRIMARY KEY,
    at           BIGINT NOT NULL,
    booking_id   BIGINT REFERENCES bookings,
    person_id    BIGINT REFERENCES people,
    who          TEXT NOT NULL,
    state        TEXT NOT NULL,
    what         TEXT NOT NULL,
    starts_at    BIGINT NOT NULL,
    ends_at      BIGINT NOT NULL,
    contract_id  BIGINT REFERENCES contracts,
    -- The kind of notice that a line of the log has yet to become.
    untold       TEXT NOT NULL DEFAULT '',
    community_id BIGINT
);
CREATE INDEX events_booking ON events (booking_id);
CREATE INDEX events_contract ON events (contract_id) WHERE contract_id IS NOT NULL;
CREATE INDEX events_untold ON events (id) WHERE untold <> '';
CREATE INDEX events_community ON events (community_id, id) WHERE community_id IS NOT NULL;
