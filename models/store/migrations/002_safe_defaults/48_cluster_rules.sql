-- What a cluster lets each login run, as it last said.
CREATE TABLE cluster_rules (
    site_id BIGINT PRIMARY KEY REFERENCES sites,
    rules   TEXT NOT NULL,
    -- When its accounting database was last read, and why it could not be since.
    read_at BIGINT NOT NULL,
    problem TEXT NOT NULL,
    -- A digest of all that the site's bookings were last checked against.
    checked TEXT NOT NULL
);

-- The running jobs of a cluster's own users that count towards a limit on what runs at once.
CREATE TABLE capped_jobs (
    site_id        BIGINT NOT NULL REFERENCES sites,
    job            TEXT NOT NULL,
    login          TEXT NOT NULL,
    account        TEXT NOT NULL,
    qos            TEXT NOT NULL,
    partition_name TEXT NOT NULL,
    ends_at        BIGINT NOT NULL,
    resources      TEXT,
    nodes          TEXT,
    PRIMARY KEY (site_id, job)
);
CREATE INDEX capped_jobs_login ON capped_jobs (site_id, login);
CREATE INDEX capped_jobs_account ON capped_jobs (site_id, account);

-- What sbatch must be told besides the reservation, the partition and the account.
ALTER TABLE reservations ADD COLUMN options TEXT;
