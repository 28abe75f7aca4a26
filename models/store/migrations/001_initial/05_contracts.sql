CREATE TABLE quotas (
    id           BIGSERIAL PRIMARY KEY,
    community_id BIGINT NOT NULL REFERENCES communities ON DELETE CASCADE,
    level        TEXT NOT NULL,
    person_id    BIGINT REFERENCES people,
    limits       TEXT NOT NULL,
    expires      BIGINT NOT NULL,
    set_by       TEXT NOT NULL,
    set_at       BIGINT NOT NULL
);
CREATE UNIQUE INDEX quotas_once ON quotas (community_id, level, COALESCE(person_id, 0));

-- Who may use a contract that is restricted.
CREATE TABLE contract_users (
    contract_id BIGINT NOT NULL REFERENCES contracts ON DELETE CASCADE,
    person_id   BIGINT NOT NULL REFERENCES people,
    PRIMARY KEY (contract_id, person_id)
);

-- An end is kept apart from the grants, which a file or a claim would give anew.
CREATE TABLE membership_ends (
    person_id    BIGINT NOT NULL REFERENCES people,
    community_id BIGINT NOT NULL REFERENCES communities ON DELETE CASCADE,
    ends_at      BIGINT NOT NULL,
    PRIMARY KEY (person_id, community_id)
);

CREATE TABLE contract_templates (
    id          BIGSERIAL PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    months      BIGINT NOT NULL,
    terms       TEXT NOT NULL
);

CREATE TABLE contract_versions (
    id           BIGSERIAL PRIMARY KEY,
    community_id BIGINT NOT NULL REFERENCES communities,
    name         TEXT NOT NULL,
    number       BIGINT NOT NULL,
    renews_id    BIGINT REFERENCES contracts,
    terms        TEXT NOT NULL,
    opened_by    TEXT NOT NULL,
    side         TEXT NOT NULL,
    who          TEXT NOT NULL,
    at           BIGINT NOT NULL,
    note         TEXT NOT NULL,
    outcome      TEXT NOT NULL,
    answered_by  TEXT NOT NULL,
    answered_at  BIGINT NOT NULL,
    answer       TEXT NOT NULL,
    UNIQUE (name, community_id, number)
);
CREATE UNIQUE INDEX contract_versions_open ON contract_versions (name) WHERE outcome = 'proposed';
