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
    cores      TEXT,
    licences   TEXT,
    partition_name TEXT NOT NULL,
    max_time   BIGINT NOT NULL,
    idle       BOOLEAN NOT NULL,
    UNIQUE (site_id, name)
);
CREATE INDEX reservations_booking ON reservations (booking_id);

CREATE TABLE clusters (
    site_id   BIGINT PRIMARY KEY REFERENCES sites,
    lead_time BIGINT NOT NULL,
    licences  TEXT,
    problem   TEXT NOT NULL,
    commands  TEXT
);

ALTER TABLE sites ADD COLUMN paused BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE holds ADD COLUMN reporter_id BIGINT REFERENCES sites;
