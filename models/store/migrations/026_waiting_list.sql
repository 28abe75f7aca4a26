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
