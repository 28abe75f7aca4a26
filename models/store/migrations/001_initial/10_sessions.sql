CREATE TABLE session_keys (
    booking_id  BIGINT PRIMARY KEY REFERENCES bookings,
    certificate TEXT NOT NULL,
    key         TEXT NOT NULL,
    token       TEXT NOT NULL
);

-- Those whom a session's owner lets connect.
CREATE TABLE companions (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    person_id  BIGINT NOT NULL REFERENCES people,
    PRIMARY KEY (booking_id, person_id)
);

CREATE TABLE set_ups (
    id        BIGSERIAL PRIMARY KEY,
    person_id BIGINT NOT NULL REFERENCES people,
    name      TEXT NOT NULL,
    lines     TEXT NOT NULL,
    directory TEXT NOT NULL
);
CREATE INDEX set_ups_person ON set_ups (person_id);
