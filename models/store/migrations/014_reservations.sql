CREATE TABLE site_logins (
    person_id BIGINT NOT NULL REFERENCES people,
    site_id   BIGINT NOT NULL REFERENCES sites,
    name      TEXT NOT NULL,
    source    TEXT NOT NULL,
    PRIMARY KEY (person_id, site_id)
);

CREATE TABLE reservations (
    id         BIGSERIAL PRIMARY KEY,
    booking_id BIGINT NOT NULL REFERENCES bookings,
    site_id    BIGINT NOT NULL REFERENCES sites,
    name       TEXT NOT NULL,
    starts_at  BIGINT NOT NULL,
    ends_at    BIGINT NOT NULL,
    slots      TEXT,
    idle       BOOLEAN NOT NULL,
    UNIQUE (site_id, name)
);
CREATE INDEX reservations_booking ON reservations (booking_id);
