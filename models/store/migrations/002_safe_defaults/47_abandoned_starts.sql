-- A booking that is queued again gets a new UID. If it never became active, only this says that what a site has under the old one is Berth's to remove.
CREATE TABLE abandoned_starts (
    uid TEXT PRIMARY KEY
);
