-- Whose quota a version counts against. Of those that are stored, only the image's owner is known for sure.
ALTER TABLE image_versions ADD COLUMN person_id BIGINT REFERENCES people;
UPDATE image_versions SET person_id = (SELECT owner_id FROM images WHERE images.id = image_versions.image_id) WHERE NOT from_file;

ALTER TABLE replays ADD COLUMN file_size BIGINT NOT NULL DEFAULT 0;
