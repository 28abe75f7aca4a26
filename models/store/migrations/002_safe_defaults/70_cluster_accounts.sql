-- The roles that a federation file gives, and that a cluster's accounts have since taken away.
CREATE TABLE ended_roles (
    community_id BIGINT NOT NULL REFERENCES communities ON DELETE CASCADE,
    role         TEXT NOT NULL,
    email        TEXT NOT NULL,
    PRIMARY KEY (community_id, role, email)
);

-- A site has a row while it charges for outside jobs. All that ended before read_until have been dealt with.
CREATE TABLE job_readings (
    site_id    BIGINT PRIMARY KEY REFERENCES sites,
    since      BIGINT NOT NULL,
    read_until BIGINT NOT NULL
);

-- The runs that have been charged, for as long as a reading could show them again.
CREATE TABLE charged_runs (
    site_id   BIGINT NOT NULL REFERENCES sites,
    job       TEXT NOT NULL,
    submitted BIGINT NOT NULL,
    ended_at  BIGINT NOT NULL,
    PRIMARY KEY (site_id, job, submitted)
);

-- The jobs that Berth has submitted outside any reservation, which their bookings pay for.
CREATE TABLE own_jobs (
    site_id BIGINT NOT NULL REFERENCES sites,
    job     TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (site_id, job)
);
CREATE INDEX own_jobs_seen ON own_jobs (site_id, seen_at);

-- What each member's outside jobs were charged on each day, UTC.
CREATE TABLE outside_uses (
    day         BIGINT NOT NULL,
    contract_id BIGINT NOT NULL REFERENCES contracts,
    person_id   BIGINT NOT NULL REFERENCES people,
    cost        BIGINT NOT NULL,
    core_time   BIGINT NOT NULL,
    PRIMARY KEY (day, contract_id, person_id)
);
