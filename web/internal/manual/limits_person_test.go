package manual_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/features/comparisons"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func keeping(add func(w *world, i int) error) probe {
	return probe{try: func(w *world, n int) error { return times(n, func(i int) error { return add(w, i) }) }}
}

func calling(request func(n int) (method, path, body string)) probe {
	return probe{try: func(w *world, n int) error {
		method, path, body := request(n)
		status, answer := apptest.Client{Address: w.Address, Token: w.Token("member@example.org")}.Call(w.t, method, path, body)
		if status == http.StatusOK {
			return nil
		}
		return errors.New(string(answer))
	}}
}

func publicKey() string {
	public, _, _ := ed25519.GenerateKey(nil)
	return string(ssh.MarshalAuthorizedKey(must.Get(ssh.NewPublicKey(public))))
}

var personProbes = map[string]probe{
	"Entries on the waiting list": keeping(func(w *world, i int) error {
		r := w.request()
		r.Start = r.Start.Add(models.Seconds(i))
		return must.ErrorOf(w.Waitlist.Wait(w.t.Context(), w.member, models.Wait{Request: r}))
	}),
	"Saved set-ups": keeping(func(w *world, i int) error {
		return w.Sessions.SaveSetUp(w.t.Context(), w.member, models.SetUp{Name: fmt.Sprint(i), Directory: "/data"})
	}),
	"SSH keys": keeping(func(w *world, _ int) error {
		return must.ErrorOf(w.Access.AddSSHKeys(w.t.Context(), w.member, publicKey()))
	}),
	"Text of SSH keys at once": {try: func(w *world, n int) error {
		return must.ErrorOf(w.Access.AddSSHKeys(w.t.Context(), w.member, (publicKey() + "#" + text(n))[:n]))
	}},
	"API tokens": keeping(func(w *world, _ int) error {
		return must.ErrorOf(w.Access.CreateToken(w.t.Context(), w.member, "Script", 1, models.TokenScope{}))
	}),
	"A token's life": {try: func(w *world, n int) error {
		return must.ErrorOf(w.Access.CreateToken(w.t.Context(), w.member, "Script", 1+(n-1)/int(models.Day), models.TokenScope{}))
	}},
	"Characters in a token's name": {try: func(w *world, n int) error {
		return must.ErrorOf(w.Access.CreateToken(w.t.Context(), w.member, text(n), 1, models.TokenScope{}))
	}},
	"Images being fetched": keeping(func(w *world, i int) error {
		spec := images.Spec{Name: fmt.Sprint("image", i), Community: "physics"}
		return w.Images.AskFetch(w.t.Context(), w.member, images.VersionSpec{Spec: spec, Source: "https://images.example.org/disk.raw"})
	}),
	"Replays kept": keeping(func(w *world, _ int) error {
		return must.ErrorOf(w.Comparisons.Ask(w.t.Context(), w.actor("operator@example.org"), comparisons.Request{Site: "north", Policies: models.Policies()}))
	}),

	"A body in the API, an image's aside": calling(func(n int) (string, string, string) {
		return http.MethodPost, "/api/v1/offers", "{}" + strings.Repeat(" ", n-2)
	}),
	"A form, an upload's aside": calling(func(n int) (string, string, string) { return http.MethodPost, "/book", text(n) }),
	"Bookings on a page of the API": calling(func(n int) (string, string, string) {
		return http.MethodGet, fmt.Sprint("/api/v1/bookings?limit=", n), ""
	}),
}
