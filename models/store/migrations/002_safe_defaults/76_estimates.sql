-- When a cluster would start a job that a member may yet queue. A row counts for a minute, so it ties down no person or site.
CREATE TABLE estimates (
    person_id   BIGINT NOT NULL,
    digest      TEXT NOT NULL,
    site_id     BIGINT NOT NULL,
    job         TEXT NOT NULL,
    asked_at    BIGINT NOT NULL,
    answered_at BIGINT NOT NULL,
    starts_at   BIGINT NOT NULL,
    problem     TEXT NOT NULL,
    PRIMARY KEY (person_id, digest)
);
