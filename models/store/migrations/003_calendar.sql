-- The one row whose lock every write to capacity or money takes.
CREATE TABLE calendar (
    id      BIGINT PRIMARY KEY CHECK (id = 1),
    version BIGINT NOT NULL,
    clock   BIGINT NOT NULL,
    demo    BOOLEAN NOT NULL
);
INSERT INTO calendar VALUES (1, 0, 0, FALSE);

CREATE TABLE changes (
    version BIGSERIAL PRIMARY KEY,
    at      BIGINT NOT NULL,
    edits   TEXT,
    reload  BOOLEAN NOT NULL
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
    moved            TEXT
);
CREATE INDEX bookings_community ON bookings (community_id, ends_at);
CREATE INDEX bookings_owner ON bookings (owner_id, ends_at);
CREATE UNIQUE INDEX bookings_idempotency ON bookings (owner_id, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX bookings_underway ON bookings (ends_at) WHERE state IN ('starting', 'active', 'ending');
CREATE INDEX bookings_pending ON bookings (decide_by) WHERE state = 'pending';
CREATE INDEX bookings_movable ON bookings (id) WHERE state = 'confirmed' AND timing = 'flexible';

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
    id             BIGSERIAL PRIMARY KEY,
    booking_id     BIGINT REFERENCES bookings,
    maintenance_id BIGINT REFERENCES maintenances,
    starts_at      BIGINT NOT NULL,
    ends_at        BIGINT NOT NULL,
    site_id        BIGINT REFERENCES sites,
    pool_id        BIGINT REFERENCES pools,
    amount         BIGINT NOT NULL,
    part           BIGINT NOT NULL,
    hosts          TEXT NOT NULL,
    instances      BIGINT NOT NULL,
    cores          BIGINT NOT NULL,
    memory         BIGINT NOT NULL,
    gpus           BIGINT NOT NULL,
    bandwidth      BIGINT NOT NULL,
    pinned         BOOLEAN NOT NULL,
    outside        BOOLEAN NOT NULL,
    pins           TEXT,
    yield          TEXT,
    vacated        BOOLEAN NOT NULL,
    version_id     BIGINT,
    staging_starts_at BIGINT NOT NULL,
    staging_ends_at   BIGINT NOT NULL,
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
    id         BIGSERIAL PRIMARY KEY,
    at         BIGINT NOT NULL,
    booking_id BIGINT REFERENCES bookings,
    person_id  BIGINT REFERENCES people,
    who        TEXT NOT NULL,
    state      TEXT NOT NULL,
    what       TEXT NOT NULL,
    starts_at  BIGINT NOT NULL,
    ends_at    BIGINT NOT NULL
);
CREATE INDEX events_booking ON events (booking_id);
