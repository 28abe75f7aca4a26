CREATE TABLE surveys (
    site_id        BIGINT PRIMARY KEY REFERENCES sites,
    at             BIGINT NOT NULL,
    silence        TEXT NOT NULL,
    silent_since   BIGINT NOT NULL,
    foreign_things TEXT,
    foreign_count  BIGINT NOT NULL,
    orphans        TEXT
);

-- A host without a row has never been anything but well.
CREATE TABLE host_states (
    host_id         BIGINT PRIMARY KEY REFERENCES hosts,
    site_id         BIGINT NOT NULL REFERENCES sites,
    fault           TEXT NOT NULL,
    misses          BIGINT NOT NULL,
    missed_since    BIGINT NOT NULL,
    outage_id       BIGINT REFERENCES outages,
    maintenance_id  BIGINT REFERENCES maintenances ON DELETE SET NULL,
    drained         TEXT NOT NULL,
    drained_by      TEXT NOT NULL,
    contention      BIGINT NOT NULL,
    contended_since BIGINT NOT NULL
);
CREATE INDEX host_states_by_site ON host_states (site_id);

CREATE TABLE inquiries (
    site_id     BIGINT NOT NULL REFERENCES sites,
    question    TEXT NOT NULL,
    serial      BIGINT NOT NULL,
    asked_at    BIGINT NOT NULL,
    answered_at BIGINT NOT NULL,
    checks      TEXT,
    hosts       TEXT,
    problem     TEXT NOT NULL,
    PRIMARY KEY (site_id, question)
);

CREATE TABLE slot_migrations (
    booking_id BIGINT NOT NULL REFERENCES bookings,
    part       BIGINT NOT NULL,
    rank       BIGINT NOT NULL,
    from_id    BIGINT NOT NULL REFERENCES hosts,
    at         BIGINT NOT NULL,
    PRIMARY KEY (booking_id, part, rank)
);
