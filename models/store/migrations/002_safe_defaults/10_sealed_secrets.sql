-- Which key the secrets are sealed with, and where that was made. Both are empty until one has been.
ALTER TABLE calendar ADD COLUMN key_fingerprint TEXT NOT NULL DEFAULT '';
ALTER TABLE calendar ADD COLUMN key_origin TEXT NOT NULL DEFAULT '';

-- A sealed secret is found by the digest of its clear text.
ALTER TABLE feeds ADD COLUMN digest TEXT;
CREATE UNIQUE INDEX feeds_digest ON feeds (digest);
ALTER TABLE guests ADD COLUMN digest TEXT;
CREATE UNIQUE INDEX guests_digest ON guests (digest);
