package store

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// uploadedBytes adds up the files that people have put into communities' images, each once. It ends in an open condition.
const uploadedBytes = `SELECT COALESCE(SUM(size), 0) FROM (SELECT DISTINCT v.digest, v.size FROM image_versions v JOIN images i ON i.id = v.image_id
	WHERE NOT v.deleted AND NOT v.from_file AND i.community_id IS NOT NULL AND `

// StoredFor gives the size of a community's images.
func (s *Store) StoredFor(ctx context.Context, community models.ID) (size models.Bytes, err error) {
	err = s.with(ctx).Raw(uploadedBytes+"i.community_id = ?) AS files", community).Row().Scan(&size)
	return size, err
}

// StoredBy gives the size of the images that a person has added, and of their job logs that wait for a worker.
func (s *Store) StoredBy(ctx context.Context, person models.ID) (size models.Bytes, err error) {
	err = s.with(ctx).Raw("SELECT ("+uploadedBytes+`v.person_id = @person) AS files)
		+ (SELECT COALESCE(SUM(file_size), 0) FROM replays WHERE person_id = @person AND NOT finished)`, map[string]any{"person": person}).Row().Scan(&size)
	return size, err
}
