-- A machine that gave no sign of having booted, and was taken to be up after its site's boot time.
ALTER TABLE machines ADD COLUMN assumed_up BOOLEAN NOT NULL DEFAULT FALSE;

-- The duty that carries a fetch out. Saving a machine has its own, since it cannot wait behind a slow download.
ALTER TABLE fetches ADD COLUMN duty TEXT NOT NULL DEFAULT 'fetch';
