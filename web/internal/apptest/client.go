package apptest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// keepAlive lets each of many parallel callers keep its connection.
var keepAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// Client calls a portal with an API token, a login's secret, or neither.
type Client struct {
	Address, Token, Login string
	// Key is sent as the Idempotency-Key.
	Key string
}

// Call sends a request, with a JSON body if one is given. If there is no answer, the status is 0.
func (c Client) Call(t testing.TB, method, path, body string) (status int, answer []byte) {
	req, err := http.NewRequestWithContext(t.Context(), method, c.Address+path, strings.NewReader(body))
	if err != nil {
		return 0, []byte(err.Error())
	}
	req.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if c.Key != "" {
		req.Header.Set("Idempotency-Key", c.Key)
	}
	if c.Login != "" {
		// The second is its name where the public URL is https.
		for _, name := range []string{"berth-login", "__Host-berth-login"} {
			req.AddCookie(&http.Cookie{Name: name, Value: c.Login})
		}
	}
	response, err := keepAlive.Do(req)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer func() { _ = response.Body.Close() }()
	if answer, err = io.ReadAll(response.Body); err != nil {
		return 0, []byte(err.Error())
	}
	return response.StatusCode, answer
}
