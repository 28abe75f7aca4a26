package store

import (
	"context"
	"crypto/rand"
	"slices"

	"gorm.io/gorm"

	"github.com/berth-portal/berth/models"
)

// secretsOf points at what is sealed of a row. Logins and API tokens are not here, since only their digests are stored.
func secretsOf(row any) (secrets []*string) {
	switch row := row.(type) {
	case *models.Feed:
		return []*string{&row.Secret}
	case *models.JoinLink:
		return []*string{&row.Secret}
	case *models.Guest:
		return []*string{&row.Secret}
	case *models.SessionKeys:
		return []*string{&row.Key, &row.Token}
	case *models.Fetch:
		return []*string{&row.Address}
	case *models.Mail:
		if row.DeclineURL != "" {
			return []*string{&row.DeclineURL, &row.Body}
		}
	case *models.Pool:
		// Others may share the list, and must not find it sealed.
		row.Server.Command = slices.Clone(row.Server.Command)
		for i := range row.Server.Command {
			secrets = append(secrets, &row.Server.Command[i])
		}
	}
	return secrets
}

// writeSealed has the row's secrets sealed for as long as write takes.
func (s *Store) writeSealed(row any, write func(row any) *gorm.DB) error {
	secrets := secretsOf(row)
	s.key.seal(secrets)
	written := write(row).Error
	if err := s.key.unseal(secrets); err != nil {
		return err
	}
	return written
}

// oneUnsealed is one, for a row that has secrets.
func oneUnsealed[T any](s *Store, query *gorm.DB) (*T, error) {
	row, err := one[T](query)
	if err != nil {
		return nil, err
	}
	return row, s.key.unseal(secretsOf(row))
}

// allUnsealed is all, for rows that have secrets.
func allUnsealed[T any](s *Store, query *gorm.DB) ([]T, error) {
	rows, err := all[T](query)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = s.key.unseal(secretsOf(&rows[i]))
	}
	return rows, err
}

// reseal takes every secret from one key to another, and counts the rows that have any.
func (s *Store) reseal(ctx context.Context, from, to *key) (rows int, err error) {
	change := func(row any, columns []string) error {
		secrets := secretsOf(row)
		if len(secrets) == 0 {
			return nil
		}
		if err := from.unseal(secrets); err != nil {
			return err
		}
		switch row := row.(type) {
		case *models.Feed:
			row.Digest = digestOf(row.Secret)
		case *models.Guest:
			row.Digest = digestOf(row.Secret)
		}
		to.seal(secrets)
		rows++
		return s.with(ctx).Select(columns).Updates(row).Error
	}
	for _, table := range []struct {
		each    func(*gorm.DB, func(row any) error) error
		columns []string
	}{
		{eachRow[models.Feed], []string{"secret", "digest"}},
		{eachRow[models.JoinLink], []string{"secret"}},
		{eachRow[models.Guest], []string{"secret", "digest"}},
		{eachRow[models.SessionKeys], []string{"key", "token"}},
		{eachRow[models.Fetch], []string{"address"}},
		{eachRow[models.Mail], []string{"decline_url", "body"}},
		{eachRow[models.Pool], []string{"server"}},
	} {
		if err := table.each(s.with(ctx), func(row any) error { return change(row, table.columns) }); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

func eachRow[T any](db *gorm.DB, visit func(row any) error) error {
	var batch []T
	return db.FindInBatches(&batch, batchSize, func(*gorm.DB, int) error {
		for i := range batch {
			if err := visit(&batch[i]); err != nil {
				return err
			}
		}
		return nil
	}).Error
}

// ForgetKey gives up on a key that is lost, and deletes all that was sealed with it.
// Attendees get new secrets, so that those who have declined mail still get none.
func (s *Store) ForgetKey(ctx context.Context) error {
	for _, statement := range []string{
		"DELETE FROM feeds", "DELETE FROM join_links", "DELETE FROM session_keys", "DELETE FROM fetches", "DELETE FROM mails WHERE decline_url <> ''",
	} {
		if err := s.with(ctx).Exec(statement).Error; err != nil {
			return err
		}
	}
	err := eachRow[models.Guest](s.with(ctx), func(row any) error { return s.with(ctx).Model(row).Update("secret", rand.Text()).Error })
	if err != nil {
		return err
	}
	err = eachRow[models.Pool](s.with(ctx), func(row any) error {
		row.(*models.Pool).Server.Command = nil
		return s.with(ctx).Select("server").Updates(row).Error
	})
	if err != nil {
		return err
	}
	return s.saveKeyRecord(ctx, keyRecord{})
}
