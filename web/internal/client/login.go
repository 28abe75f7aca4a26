package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/berth-portal/berth/handlers/api/wire"
)

// login is a portal, and the token for it.
type login struct {
	Address string `json:"url"`
	Token   string `json:"token"`
}

func loginFile() (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "berth", "login.json"), err
}

// savedLogin is empty if there is none, or nowhere for one to be.
func savedLogin() (saved login, err error) {
	path, _ := loginFile()
	content, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) || !filepath.IsAbs(path) {
		return saved, nil
	}
	if err == nil && json.Unmarshal(content, &saved) != nil {
		err = fail(exitNotSignedIn, "%s is damaged; run berth login again", path)
	}
	return saved, err
}

// currentLogin prefers the environment, and never sends a saved token to another portal than its own.
func currentLogin() (l login, err error) {
	l = login{os.Getenv("BERTH_URL"), strings.TrimSpace(os.Getenv("BERTH_TOKEN"))}
	var saved login
	if l.Address == "" || l.Token == "" {
		if saved, err = savedLogin(); err != nil {
			return l, err
		}
	}
	l.Address = cmp.Or(l.Address, saved.Address)
	if l.Address == "" {
		return l, fail(exitNotSignedIn, "run berth login with your portal's address first, or set BERTH_URL and BERTH_TOKEN")
	}
	if l.Address, err = parseAddress(l.Address); err != nil {
		return l, err
	}
	if l.Token == "" && l.Address != saved.Address {
		return l, fail(exitNotSignedIn, "there is no token for %s; run berth login, or set BERTH_TOKEN", l.Address)
	}
	l.Token = cmp.Or(l.Token, saved.Token)
	return l, checkToken(l.Token)
}

var oneWord = regexp.MustCompile(`^[!-~]{1,255}$`)

func checkToken(token string) error {
	if !oneWord.MatchString(token) {
		return fail(exitNotSignedIn, "that is no token; make one on your profile page, and give just that")
	}
	return nil
}

// parseAddress takes that of any page of a portal. It never repeats the text, which may be a secret in the wrong place.
func parseAddress(text string) (string, error) {
	text = strings.TrimSpace(text)
	bare := !strings.Contains(text, "://")
	if bare {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" || strings.HasPrefix(u.Host, "berth_") {
		return "", fail(exitInvalid, "give the portal's address, such as https://berth.example.org; a token is asked for, and is never an argument")
	}
	if bare && isLoopback(u) {
		u.Scheme = "http"
	}
	return (&url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)}).String(), nil
}

func isLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

// save replaces the file whole, with one that only its owner has ever been able to read.
func (l login) save() (path string, err error) {
	if path, err = loginFile(); err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "login-*")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if err := errors.Join(json.NewEncoder(file).Encode(l), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}

type loginCommand struct {
	Address string `arg:"" optional:"" help:"The portal, such as https://berth.example.org. Default: BERTH_URL, or the last one. The token is asked for, or read from standard input."`
}

func (c loginCommand) Run(ctx context.Context) error {
	s := newSession(common{})
	return s.report(ctx, c.logIn(ctx, s))
}

func (c loginCommand) logIn(ctx context.Context, s *session) error {
	last, _ := savedLogin() // A damaged one is about to be replaced.
	address, err := parseAddress(cmp.Or(c.Address, os.Getenv("BERTH_URL"), last.Address))
	if err != nil {
		return err
	}
	if u, _ := url.Parse(address); u.Scheme == "http" && !isLoopback(u) {
		s.notes.line("%s is not encrypted: others on the network could read your token.", address)
	}
	token, err := askForToken(ctx, s.notes, address)
	l := login{address, strings.TrimSpace(strings.TrimPrefix(token, "\uFEFF"))}
	if err != nil {
		return err
	}
	if err := checkToken(l.Token); err != nil {
		return err
	}
	var me wire.Me
	if _, err := newPortal(l).call(ctx, call{method: http.MethodGet, path: "/me"}, &me); err != nil {
		return err
	}
	path, err := l.save()
	if err == nil {
		s.out.line("Logged in to %s as %s. The token is in %s.", address, cmp.Or(me.Email, me.Name), path)
	}
	return err
}

// askForToken does not show what is typed.
func askForToken(ctx context.Context, notes terminal, address string) (string, error) {
	read := func() ([]byte, error) { return bufio.NewReader(io.LimitReader(os.Stdin, 1024)).ReadBytes('\n') }
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		state, err := term.GetState(stdin)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(stdin, state) }() // An interruption would leave the echo off.
		notes.line("Make an API token at %s/profile, and paste it here. It will not show.", address)
		read = func() ([]byte, error) { return term.ReadPassword(stdin) }
	}
	typed := make(chan []byte, 1)
	go func() {
		token, _ := read() // The end of the input ends a token too, and an empty one is refused.
		typed <- token
	}()
	select {
	case token := <-typed:
		return string(token), nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

type logoutCommand struct{}

func (logoutCommand) Run() error {
	path, err := loginFile()
	if err == nil {
		err = os.Remove(path)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	terminal{os.Stdout}.line("The token is forgotten here. It works until you revoke it on your profile page.")
	return nil
}
