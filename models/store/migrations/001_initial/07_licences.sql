CREATE TABLE licence_states (
    pool_id       BIGINT PRIMARY KEY REFERENCES pools ON DELETE CASCADE,
    polled_at     BIGINT NOT NULL,
    failing_since BIGINT NOT NULL,
    problem       TEXT NOT NULL,
    known_at      BIGINT NOT NULL,
    issued        BIGINT NOT NULL,
    in_use        BIGINT NOT NULL,
    outside       BIGINT NOT NULL
);

CREATE TABLE licence_samples (
    id        BIGSERIAL PRIMARY KEY,
    pool_id   BIGINT NOT NULL REFERENCES pools ON DELETE CASCADE,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    issued    BIGINT NOT NULL,
    in_use    BIGINT NOT NULL
);
CREATE INDEX licence_samples_pool ON licence_samples (pool_id, ends_at);

-- The bookings that have been told of a shortfall, so that each is told once.
CREATE TABLE shortfall_warnings (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    pool_id    BIGINT NOT NULL REFERENCES pools ON DELETE CASCADE,
    PRIMARY KEY (booking_id, pool_id)
);
