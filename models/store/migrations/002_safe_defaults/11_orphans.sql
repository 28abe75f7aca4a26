-- The first release paused only Slurm sites, and left the flag on one that was given another driver.
UPDATE sites SET paused = FALSE WHERE driver <> 'slurm';

-- What an operator has asked a worker to remove, of the things at a site whose booking Berth does not know.
CREATE TABLE removals (
    site_id BIGINT NOT NULL REFERENCES sites ON DELETE CASCADE,
    host    TEXT NOT NULL,
    name    TEXT NOT NULL,
    PRIMARY KEY (site_id, host, name)
);
