-- How long a cluster lets a job run, by partition, as it was last seen.
ALTER TABLE sites ADD COLUMN job_limits TEXT;
