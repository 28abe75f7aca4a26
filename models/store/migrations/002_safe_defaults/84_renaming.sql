-- What a thing was called before, so that an old file or address is not taken for something else.
CREATE TABLE renamings (
    noun         TEXT NOT NULL,
    former_name  TEXT NOT NULL,
    present_name TEXT NOT NULL,
    PRIMARY KEY (noun, former_name)
);

ALTER TABLE sites ADD COLUMN retired BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE communities ADD COLUMN retired BOOLEAN NOT NULL DEFAULT FALSE;

-- A local site keeps its images in a folder of the name that it had first.
ALTER TABLE sites ADD COLUMN folder TEXT NOT NULL DEFAULT '';
UPDATE sites SET folder = name;
