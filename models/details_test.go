package models_test

import (
	"encoding/json"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

// Stored digests are of this text. If it changed, a retry across an upgrade would be refused as another request.
func TestARequestIsEncodedAsTheFirstReleaseDid(t *testing.T) {
	const want = `{"Name":"","Community":"","Contract":"","Start":0,"Window":{"start":0,"end":0},"Queued":false,"Urgent":false,"EndIfPreempted":false,` +
		`"Duration":0,"Parts":null,"Pools":null,"Application":"dask","Run":{"setup":"true"},"UserData":"","After":null,"Repeat":null,"MaxCost":null}`
	req := models.Request{Details: models.Details{Application: "dask", Run: models.Run{SetUp: "true"}}}
	if got := string(must.Get(json.Marshal(req))); got != want {
		t.Errorf("got %s", got)
	}
}
