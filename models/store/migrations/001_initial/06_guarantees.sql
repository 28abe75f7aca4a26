CREATE TABLE outages (
    id          BIGSERIAL PRIMARY KEY,
    site_id     BIGINT REFERENCES sites,
    hosts       TEXT NOT NULL,
    pool_id     BIGINT REFERENCES pools ON DELETE CASCADE,
    starts_at   BIGINT NOT NULL,
    ends_at     BIGINT NOT NULL,
    reason      TEXT NOT NULL,
    recorded_by TEXT NOT NULL,
    recorded_at BIGINT NOT NULL,
    withdrawn   BOOLEAN NOT NULL
);
CREATE INDEX outages_time ON outages (ends_at);

CREATE TABLE verdicts (
    booking_id  BIGINT PRIMARY KEY REFERENCES bookings,
    contract_id BIGINT NOT NULL REFERENCES contracts,
    month       BIGINT NOT NULL,
    judged_at   BIGINT NOT NULL,
    breached    BOOLEAN NOT NULL,
    findings    TEXT,
    losses      TEXT,
    owed        BIGINT NOT NULL,
    lost        BIGINT NOT NULL,
    price       BIGINT NOT NULL,
    uncharged   BIGINT NOT NULL,
    penalty     BIGINT NOT NULL,
    fault_of    BIGINT REFERENCES sites
);
CREATE INDEX verdicts_breaches ON verdicts (contract_id, month, booking_id) WHERE breached;

-- The rest are running sums, so that no page adds up the whole book. In their keys, site 0 is the federation.
CREATE TABLE ledger_totals (
    contract_id BIGINT NOT NULL REFERENCES contracts,
    month       BIGINT NOT NULL,
    borne_by    BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    used        BIGINT NOT NULL,
    entries     BIGINT NOT NULL,
    PRIMARY KEY (contract_id, month, borne_by, kind)
);

CREATE TABLE attainments (
    contract_id BIGINT NOT NULL REFERENCES contracts,
    month       BIGINT NOT NULL,
    judged      BIGINT NOT NULL,
    breached    BIGINT NOT NULL,
    owed        BIGINT NOT NULL,
    lost        BIGINT NOT NULL,
    PRIMARY KEY (contract_id, month)
);

CREATE TABLE occupancies (
    month        BIGINT NOT NULL,
    site_id      BIGINT NOT NULL,
    pool_id      BIGINT NOT NULL,
    unit_seconds BIGINT NOT NULL,
    PRIMARY KEY (month, site_id, pool_id)
);
