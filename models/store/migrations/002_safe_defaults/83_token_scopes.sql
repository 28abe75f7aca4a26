-- A token can be read-only, and kept to one community. Those from before are neither.
ALTER TABLE credentials ADD COLUMN read_only BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE credentials ADD COLUMN community_id BIGINT REFERENCES communities (id);
