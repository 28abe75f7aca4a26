package libvirt

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"path/filepath"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// dialSSH reaches the daemon's socket through the host's SSH server, until the context ends.
func dialSSH(ctx context.Context, uri *url.URL) (net.Conn, error) {
	account, err := user.Current()
	if err != nil {
		return nil, err
	}
	file := func(parameter, name string) string {
		return cmp.Or(uri.Query().Get(parameter), filepath.Join(account.HomeDir, ".ssh", name))
	}
	key, err := readKey(file("keyfile", "id_ed25519"))
	if err != nil {
		return nil, fmt.Errorf("the worker's SSH key (name one that has no passphrase with ?keyfile=): %w", err)
	}
	known, err := knownhosts.New(file("known_hosts", "known_hosts"))
	if err != nil {
		return nil, fmt.Errorf("the worker's known hosts (name the file with ?known_hosts=): %w", err)
	}
	conn, err := dialTCP(ctx, uri, "22")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	address := net.JoinHostPort(uri.Hostname(), cmp.Or(uri.Port(), "22"))
	session, channels, requests, err := ssh.NewClientConn(conn, address, &ssh.ClientConfig{
		User: cmp.Or(uri.User.Username(), account.Username), Auth: []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyCallback: known, HostKeyAlgorithms: knownAlgorithms(known, address, conn.RemoteAddr()),
	})
	if err != nil {
		return nil, err
	}
	return dialSocket(ctx, uri, ssh.NewClient(session, channels, requests).DialContext)
}

func readKey(file string) (ssh.Signer, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return ssh.ParsePrivateKey(text)
}

// knownAlgorithms keeps a server with several keys from showing one that is not on file.
// The file tells which it has only when it refuses a key.
func knownAlgorithms(known ssh.HostKeyCallback, address string, remote net.Addr) (algorithms []string) {
	nobody, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	if refusal, ok := errors.AsType[*knownhosts.KeyError](known(address, remote, nobody)); ok {
		for _, want := range refusal.Want {
			if want.Key.Type() == ssh.KeyAlgoRSA {
				algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
			} else {
				algorithms = append(algorithms, want.Key.Type())
			}
		}
	}
	return algorithms
}
