package images_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestAFetchOverTheQuotaFailsAndSaysWhy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(diskstest.Raw("a", 4096)) }))
	defer server.Close()
	w := schedulertest.New(t, schedulertest.Federation)
	w.Disks.Sources, w.Disks.Quotas.Community = must.Get(disks.ParseSources(server.URL+"/")), models.KiB
	s, member := images.New(w.Store, w.Calendar, w.Clock, w.Disks), w.Actor("member@example.org")
	must.Get(0, s.AskFetch(t.Context(), member, images.VersionSpec{Spec: images.Spec{Name: "tools", Community: "physics"}, Source: server.URL + "/a.raw"}))
	must.Get(0, s.Fetch(t.Context()))
	if fetches := must.Get(s.Fetches(t.Context(), member)); len(fetches) != 1 || !strings.Contains(fetches[0].Error, "physics has used 0 B of a storage quota") {
		t.Errorf("got %+v", fetches)
	}
}
