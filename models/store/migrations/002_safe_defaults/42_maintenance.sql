-- Maintenance of all of a site or a pool, whatever is added to that later.
ALTER TABLE maintenances ADD COLUMN whole BOOLEAN NOT NULL DEFAULT FALSE;

-- The site whose replica was to blame for the last failure.
ALTER TABLE dataset_copies ADD COLUMN fault_of BIGINT REFERENCES sites;
