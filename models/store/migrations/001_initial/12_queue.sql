-- What the last pass over the queues foresaw. It is one row, since every pass changes most of it.
CREATE TABLE forecasts (
    id       BIGINT PRIMARY KEY CHECK (id = 1),
    at       BIGINT NOT NULL,
    last_end BIGINT,
    entries  TEXT
);
INSERT INTO forecasts VALUES (1, 0, NULL, NULL);

CREATE TABLE dependencies (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    after_id   BIGINT NOT NULL REFERENCES bookings,
    any_end    BOOLEAN NOT NULL,
    PRIMARY KEY (booking_id, after_id),
    CHECK (after_id < booking_id)
);
CREATE INDEX dependencies_after ON dependencies (after_id);

CREATE TABLE waits (
    id         BIGSERIAL PRIMARY KEY,
    person_id  BIGINT NOT NULL REFERENCES people,
    request    TEXT NOT NULL,
    automatic  BOOLEAN NOT NULL,
    joined_at  BIGINT NOT NULL,
    expires    BIGINT NOT NULL,
    told_at    BIGINT NOT NULL,
    starts_at  BIGINT NOT NULL,
    ends_at    BIGINT NOT NULL,
    cost       BIGINT NOT NULL,
    outcome    TEXT NOT NULL,
    reason     TEXT NOT NULL,
    closed_at  BIGINT NOT NULL,
    booking_id BIGINT REFERENCES bookings
);
CREATE INDEX waits_person ON waits (person_id);
CREATE INDEX waits_open ON waits (id) WHERE outcome = '';

CREATE TABLE replays (
    id         BIGSERIAL PRIMARY KEY,
    person_id  BIGINT NOT NULL REFERENCES people,
    asked_at   BIGINT NOT NULL,
    name       TEXT NOT NULL,
    site_id    BIGINT REFERENCES sites ON DELETE CASCADE,
    file       TEXT NOT NULL,
    policies   TEXT NOT NULL,
    processors BIGINT NOT NULL,
    guessed    BOOLEAN NOT NULL,
    percent    BIGINT NOT NULL,
    finished   BOOLEAN NOT NULL,
    error      TEXT NOT NULL,
    skipped    TEXT,
    trials     TEXT,
    testbed    TEXT,
    showings   TEXT
);
