CREATE TABLE site_logins (
    person_id BIGINT NOT NULL REFERENCES people,
    site_id   BIGINT NOT NULL REFERENCES sites,
    name      TEXT NOT NULL,
    source    TEXT NOT NULL,
    PRIMARY KEY (person_id, site_id)
);

CREATE TABLE reservations (
    id             BIGSERIAL PRIMARY KEY,
    booking_id     BIGINT NOT NULL REFERENCES bookings,
    site_id        BIGINT NOT NULL REFERENCES sites,
    name           TEXT NOT NULL,
    starts_at      BIGINT NOT NULL,
    ends_at        BIGINT NOT NULL,
    slots          TEXT,
    cores          TEXT,
    licences       TEXT,
    partition_name TEXT NOT NULL,
    max_time       BIGINT NOT NULL,
    idle           BOOLEAN NOT NULL,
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

CREATE TABLE claims (
    id         BIGSERIAL PRIMARY KEY,
    booking_id BIGINT NOT NULL REFERENCES bookings,
    site_id    BIGINT NOT NULL REFERENCES sites,
    serial     BIGINT NOT NULL,
    at         BIGINT NOT NULL,
    outcome    TEXT NOT NULL,
    cores      BIGINT NOT NULL,
    gained     BIGINT NOT NULL,
    wasted     BIGINT NOT NULL
);
CREATE INDEX claims_booking ON claims (booking_id);
CREATE INDEX claims_site ON claims (site_id, at);
