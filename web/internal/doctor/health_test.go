package doctor

import (
	"net/http"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"

	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func readiness(t *testing.T, berth *apptest.Running) (ready bool, says string) {
	status, body := apptest.Client{Address: berth.Address}.Call(t, http.MethodGet, "/readyz", "")
	return status == http.StatusOK, string(body)
}

func awaitReady(t *testing.T, berth *apptest.Running) {
	apptest.Await(t, "it is ready", func() bool {
		ready, _ := readiness(t, berth)
		return ready
	})
}

func TestAStoppedRedisIsNamed(t *testing.T) {
	redis := miniredis.RunT(t)
	berth := apptest.Start(t, apptest.Options{Settings: app.Settings{RedisURL: "redis://" + redis.Addr()}, NoWorkers: true})
	awaitReady(t, berth)
	redis.Close()
	if ready, says := readiness(t, berth); ready || !strings.Contains(says, "Redis does not answer") {
		t.Errorf("/readyz says %q", says)
	}
	expect(t, berth.Settings, 0, "FAIL Redis: .*see that Redis runs", "note Portal: .*503.*Redis does not answer")
}
