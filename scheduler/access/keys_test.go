package access_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func privateKey(n int) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(n)}, ed25519.SeedSize))
}

func (w world) keyLine(public any) string {
	key, err := ssh.NewPublicKey(public)
	must.OK(w.t, err)
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func (w world) keysOf(actor models.Actor) []models.SSHKey {
	keys, err := w.SSHKeys(w.t.Context(), actor)
	must.OK(w.t, err)
	return keys
}

func TestKeysAreKeptBareOnceAndByTheirOwner(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	member, operator := w.Actor("member@example.org"), w.Actor("operator@example.org")
	first, second := w.keyLine(privateKey(1).Public()), w.keyLine(privateKey(2).Public())
	added, err := w.AddSSHKeys(ctx, member, "# mine\r\n"+`command="true",no-pty `+first+" my laptop\r\n\n"+second+"\n"+first)
	must.OK(w.t, err)
	keys := w.keysOf(member)
	if added != 2 || len(keys) != 2 || keys[0].Line != first || keys[0].Name != "my laptop" || keys[1].Name != "ssh-ed25519" {
		t.Fatalf("%d added: %+v", added, keys)
	}
	if added, err := w.AddSSHKeys(ctx, member, second); added != 0 || err != nil {
		t.Errorf("again: %d, %v", added, err)
	}
	w.is(w.RemoveSSHKey(ctx, operator, keys[0].ID), models.ErrNotFound)
	must.OK(w.t, w.RemoveSSHKey(ctx, member, keys[0].ID))
	if left := w.keysOf(member); len(left) != 1 || left[0].Line != second || len(w.keysOf(operator)) != 0 {
		t.Errorf("left: %+v", left)
	}
}

func TestBadKeysAreRefusedWithTheFixAndNoneIsKept(t *testing.T) {
	w := newWorld(t)
	member, good := w.Actor("member@example.org"), w.keyLine(privateKey(1).Public())
	secret, err := ssh.MarshalPrivateKey(privateKey(1), "")
	must.OK(w.t, err)
	var many string
	for n := range models.MaxSSHKeys + 1 {
		many += w.keyLine(privateKey(n).Public()) + "\n"
	}
	for fix, text := range map[string]string{
		"paste a public key":         " \n# none",
		"ends in .pub":               string(pem.EncodeToMemory(secret)),
		"line 2 is not a public key": good + "\n" + good[:40],
		"under 2048 bits":            w.keyLine(&rsa.PublicKey{N: new(big.Int).Lsh(big.NewInt(1), 1023), E: 65537}),
		"ssh-keygen -i":              "---- BEGIN SSH2 PUBLIC KEY ----",
		"at most":                    good + strings.Repeat(" ", 1<<16),
		"you can keep 20 keys":       many,
	} {
		_, err := w.AddSSHKeys(t.Context(), member, text)
		w.invalid(err, "keys")
		if !strings.Contains(err.Error(), fix) || len(w.keysOf(member)) != 0 {
			t.Errorf("%s: %v", fix, err)
		}
	}
}
