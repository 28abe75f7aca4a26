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

ALTER TABLE bookings ADD COLUMN dependent BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE bookings ADD COLUMN workflow_id BIGINT REFERENCES workflows;
ALTER TABLE bookings ADD COLUMN workflow_item BIGINT NOT NULL DEFAULT 0;
CREATE INDEX bookings_workflow ON bookings (workflow_id) WHERE workflow_id IS NOT NULL;

CREATE TABLE dependencies (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    after_id   BIGINT NOT NULL REFERENCES bookings,
    any_end    BOOLEAN NOT NULL,
    PRIMARY KEY (booking_id, after_id),
    CHECK (after_id < booking_id)
);
CREATE INDEX dependencies_after ON dependencies (after_id);
