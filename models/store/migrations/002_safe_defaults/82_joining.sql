-- A link makes whoever signs in through it a member. Its secret is sealed, and found by its digest.
CREATE TABLE join_links (
    id           BIGSERIAL PRIMARY KEY,
    community_id BIGINT NOT NULL REFERENCES communities (id),
    secret       TEXT NOT NULL,
    digest       TEXT NOT NULL UNIQUE,
    expires      BIGINT NOT NULL,
    most         BIGINT NOT NULL,
    used         BIGINT NOT NULL,
    made_by      TEXT NOT NULL,
    made_at      BIGINT NOT NULL
);

CREATE TABLE join_requests (
    community_id BIGINT NOT NULL REFERENCES communities (id),
    person_id    BIGINT NOT NULL REFERENCES people (id),
    message      TEXT NOT NULL,
    asked_at     BIGINT NOT NULL,
    declined     BOOLEAN NOT NULL,
    PRIMARY KEY (community_id, person_id)
);
