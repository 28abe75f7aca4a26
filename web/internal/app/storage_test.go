package app_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestStorageHasQuotasThatSettingsChange(t *testing.T) {
	for _, c := range []struct {
		settings app.Settings
		status   int
		answer   string
	}{
		{app.Settings{}, http.StatusCreated, `"sha256"`},
		{app.Settings{PersonStorage: "1KiB"}, http.StatusConflict, "you have used 0 B of a storage quota of 1 KiB"},
		{app.Settings{PersonStorage: "0", CommunityStorage: "1KiB"}, http.StatusConflict, "physics has used"},
		{app.Settings{DiskFloor: "1000PiB"}, http.StatusConflict, "nearly full"},
	} {
		berth := apptest.Start(t, apptest.Options{Settings: c.settings, Federation: schedulertest.Federation, NoWorkers: true})
		member := apptest.Client{Address: berth.Address, Token: berth.Token("member@example.org")}
		status, answer := member.Call(t, http.MethodPut, "/api/v1/images/tools?community=physics", string(diskstest.Raw("a", 4096)))
		if status != c.status || !strings.Contains(string(answer), c.answer) {
			t.Errorf("got %d %s, want %d %s", status, answer, c.status, c.answer)
		}
		if c.status != http.StatusCreated {
			continue
		}
		actor, _ := berth.Access.Authenticate(t.Context(), models.Token, member.Token)
		uses, err := berth.Images.Storage(t.Context(), actor)
		if got, want := fmt.Sprint(uses), "[physics has used 4 KiB of a storage quota of 256 GiB you have used 4 KiB of a storage quota of 128 GiB]"; got != want || err != nil {
			t.Errorf("by default: %s, %v", got, err)
		}
	}
}
