package store

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	keySize = 32
	// sealedPrefix begins every sealed value.
	sealedPrefix = "sealed:"
)

// ErrWrongKey says that a database's secrets were sealed with a key that is not at hand.
var ErrWrongKey = errors.New("the database's secrets are sealed with a key")

// key seals secrets, so that a dump of the database gives none away. A nil key leaves every value as it is.
type key struct {
	cipher      cipher.AEAD
	fingerprint string
}

// keyRecord is what a database knows of its key. It is empty while the secrets are in the clear.
type keyRecord struct{ KeyFingerprint, KeyOrigin string }

func parseKey(text []byte) (*key, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(raw) != keySize {
		return nil, fmt.Errorf("a key is %d hexadecimal digits", 2*keySize)
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &key{aead, digestOf(string(raw))}, err
}

// digestOf needs no salt or stretching, since each secret has at least 128 random bits.
func digestOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (k *key) seal(secrets []*string) {
	for _, secret := range secrets {
		if k != nil && *secret != "" {
			*secret = sealedPrefix + base64.RawStdEncoding.EncodeToString(k.cipher.Seal(nil, nil, []byte(*secret), nil))
		}
	}
}

func (k *key) unseal(secrets []*string) error {
	for _, secret := range secrets {
		encoded, sealed := strings.CutPrefix(*secret, sealedPrefix)
		if k == nil || !sealed {
			continue
		}
		raw, err := base64.RawStdEncoding.DecodeString(encoded)
		if err == nil {
			raw, err = k.cipher.Open(nil, nil, raw, nil)
		}
		if err != nil {
			return fmt.Errorf("a stored secret is damaged, or was sealed with another key: %w", err)
		}
		*secret = string(raw)
	}
	return nil
}

// Seal makes a text safe to hand out: only a process with the database's key can read it, or make one for the same purpose.
func (s *Store) Seal(purpose, text string) string {
	return base64.RawURLEncoding.EncodeToString(s.key.cipher.Seal(nil, nil, []byte(text), []byte(purpose)))
}

// Unseal reports false for whatever Seal did not give for that purpose.
func (s *Store) Unseal(purpose, sealed string) (text string, genuine bool) {
	raw, err := base64.RawURLEncoding.DecodeString(sealed)
	if err == nil {
		raw, err = s.key.cipher.Open(nil, nil, raw, []byte(purpose))
	}
	return string(raw), err == nil
}

func (s *Store) keyRecord(ctx context.Context) (*keyRecord, error) {
	return one[keyRecord](s.with(ctx).Table("calendar").Select("key_fingerprint", "key_origin"))
}

func (s *Store) saveKeyRecord(ctx context.Context, record keyRecord) error {
	return s.with(ctx).Exec("UPDATE calendar SET key_fingerprint = ?, key_origin = ?", record.KeyFingerprint, record.KeyOrigin).Error
}

// UseKeyFile has the store seal secrets with the key in a file. A database that has no key yet takes that one, which
// is made if need be, and has its secrets sealed. Origin says where that happened, for whoever later lacks the file.
func (s *Store) UseKeyFile(ctx context.Context, path, origin string) error {
	record, err := s.keyRecord(ctx)
	if err != nil {
		return err
	}
	if record.KeyFingerprint == "" {
		if err := s.adoptKey(ctx, path, origin); err != nil {
			return err
		}
		return s.UseKeyFile(ctx, path, origin)
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w that was made %s, and there is no %s", ErrWrongKey, record.KeyOrigin, path)
	}
	if err != nil {
		return err
	}
	found, err := parseKey(text)
	if err != nil || found.fingerprint != record.KeyFingerprint {
		return fmt.Errorf("%w that was made %s, and %s is not that key", ErrWrongKey, record.KeyOrigin, path)
	}
	s.key = found
	return nil
}

func (s *Store) adoptKey(ctx context.Context, path, origin string) error {
	sealed := 0
	err := s.Transaction(ctx, func(tx *Store) error {
		// The row's lock keeps processes that start together from each making a key.
		first := tx.with(ctx).Exec("UPDATE calendar SET key_origin = ? WHERE key_fingerprint = ''", origin)
		if first.Error != nil || first.RowsAffected == 0 {
			return first.Error
		}
		adopted, err := readOrMakeKey(path)
		if err != nil {
			return err
		}
		if sealed, err = tx.reseal(ctx, nil, adopted); err != nil {
			return err
		}
		return tx.saveKeyRecord(ctx, keyRecord{adopted.fingerprint, origin})
	})
	if err != nil || sealed == 0 || s.isPostgres() {
		return err
	}
	// The clear text would otherwise stay in the file's free space, and in its log.
	if err := s.with(ctx).Exec("VACUUM").Error; err != nil {
		return err
	}
	return s.with(ctx).Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error
}

func readOrMakeKey(path string) (*key, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		raw := make([]byte, keySize)
		_, _ = rand.Read(raw) // It never fails.
		text = []byte(hex.EncodeToString(raw) + "\n")
		err = writeDurably(path, text)
	}
	if err != nil {
		return nil, err
	}
	found, err := parseKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; move that file away, and Berth makes a key", path, err)
	}
	return found, nil
}

// writeDurably has a private file whole on the disk, or absent, before anything depends on it.
func writeDurably(path string, content []byte) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	part, err := os.CreateTemp(folder.Name(), filepath.Base(path)+".")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(part.Name()) }()
	_, err = part.Write(content)
	if err := errors.Join(err, part.Sync(), part.Close()); err != nil {
		return err
	}
	if err := os.Rename(part.Name(), path); err != nil {
		return err
	}
	return folder.Sync()
}

// ResealFor readies a backup's database to fill another: it seals its secrets with the other's key.
// OwnKey is the text of the file that they are now sealed with, if they are.
func (s *Store) ResealFor(ctx context.Context, other *Store, ownKey []byte) error {
	own, err := s.keyRecord(ctx)
	if err != nil {
		return err
	}
	wanted, err := other.keyRecord(ctx)
	if err != nil || own.KeyFingerprint == wanted.KeyFingerprint {
		return err
	}
	var from *key
	if own.KeyFingerprint != "" {
		if from, err = parseKey(ownKey); err != nil || from.fingerprint != own.KeyFingerprint {
			return fmt.Errorf("%w that was made %s", ErrWrongKey, own.KeyOrigin)
		}
	}
	return s.Transaction(ctx, func(tx *Store) error {
		if _, err := tx.reseal(ctx, from, other.key); err != nil {
			return err
		}
		return tx.saveKeyRecord(ctx, *wanted)
	})
}
