package access

import (
	"cmp"
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/crypto/ssh"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	maxKeyText   = 64 * models.KiB
	maxKeyName   = 100
	leastRSABits = 2048
)

// IsPrivateKey recognises a secret that was pasted by mistake, so that it is not shown again.
func IsPrivateKey(text string) bool {
	return strings.Contains(text, "PRIVATE KEY") || strings.Contains(text, "PuTTY-User-Key-File")
}

// AddSSHKeys gives the actor the public keys in some lines of authorized_keys, all or none, and says how many were new.
func (s *Service) AddSSHKeys(ctx context.Context, actor models.Actor, text string) (added int, err error) {
	if err := signedIn(actor); err != nil {
		return 0, err
	}
	keys, err := parseKeys(text)
	if err != nil {
		return 0, models.InvalidField("keys", "%v", err)
	}
	err = s.write(ctx, func(tx *store.Store) error {
		kept, err := tx.SSHKeysOf(ctx, actor.ID)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if slices.ContainsFunc(kept, func(k models.SSHKey) bool { return k.Fingerprint == key.Fingerprint }) {
				continue
			}
			kept = append(kept, key)
			if len(kept) > models.MaxSSHKeys {
				return models.InvalidField("keys", "you can keep %d keys: remove one first", models.MaxSSHKeys)
			}
			key.PersonID, key.AddedAt = actor.ID, s.now()
			if err := tx.CreateSSHKey(ctx, &key); err != nil {
				return err
			}
			if err := s.log(ctx, tx, actor, "Added the SSH key %s", key.Fingerprint); err != nil {
				return err
			}
			added++
		}
		return nil
	})
	return added, err
}

func parseKeys(text string) (keys []models.SSHKey, err error) {
	switch {
	case IsPrivateKey(text):
		return nil, errors.New("that is a private key, which must stay with you, and it was not stored: paste the file whose name ends in .pub")
	case len(text) > int(maxKeyText):
		return nil, fmt.Errorf("paste at most %s", maxKeyText)
	case strings.Contains(text, "PUBLIC KEY--") || strings.Contains(text, "BEGIN SSH2 PUBLIC KEY"):
		return nil, errors.New("that is not in OpenSSH's form: convert it with ssh-keygen -i")
	}
	for i, line := range strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		key, err := parseKey(line)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", i+1, err)
		}
		keys = append(keys, key)
	}
	if keys == nil {
		return nil, errors.New("paste a public key, such as the content of ~/.ssh/id_ed25519.pub")
	}
	return keys, nil
}

// parseKey drops any options, and writes the key anew, so that nothing else of the line reaches a guest.
func parseKey(line string) (models.SSHKey, error) {
	key, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return models.SSHKey{}, errors.New("is not a public key: paste each whole, on one line that begins like ssh-ed25519 AAAA")
	}
	if _, is := key.(*ssh.Certificate); is {
		return models.SSHKey{}, errors.New("is a certificate: paste the key that it was made for")
	}
	if weak(key) {
		return models.SSHKey{}, fmt.Errorf("is a DSA key, or an RSA key of under %d bits: make a new one with ssh-keygen -t ed25519", leastRSABits)
	}
	name := slices.DeleteFunc([]rune(comment), unicode.IsControl)
	return models.SSHKey{
		Line: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), Fingerprint: ssh.FingerprintSHA256(key),
		Name: cmp.Or(string(name[:min(len(name), maxKeyName)]), key.Type()),
	}, nil
}

func weak(key ssh.PublicKey) bool {
	if plain, ok := key.(ssh.CryptoPublicKey); ok {
		if public, ok := plain.CryptoPublicKey().(*rsa.PublicKey); ok {
			return public.N.BitLen() < leastRSABits
		}
	}
	return key.Type() == "ssh-dss"
}

// SSHKeys lists the actor's keys, oldest first.
func (s *Service) SSHKeys(ctx context.Context, actor models.Actor) ([]models.SSHKey, error) {
	if err := signedIn(actor); err != nil {
		return nil, err
	}
	return s.store.SSHKeysOf(ctx, actor.ID)
}

// RemoveSSHKey keeps one of the actor's keys out of machines that have yet to boot.
func (s *Service) RemoveSSHKey(ctx context.Context, actor models.Actor, id models.ID) error {
	keys, err := s.SSHKeys(ctx, actor)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(keys, func(key models.SSHKey) bool { return key.ID == id })
	if i < 0 {
		return models.ErrNotFound
	}
	return s.store.Transaction(ctx, func(tx *store.Store) error {
		if err := tx.DeleteSSHKey(ctx, id); err != nil {
			return err
		}
		return s.log(ctx, tx, actor, "Removed the SSH key %s", keys[i].Fingerprint)
	})
}
