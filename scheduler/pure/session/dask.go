package session

import (
	_ "embed"

	"github.com/berth-portal/berth/models"
)

//go:embed dask_scheduler.py
var daskSchedulerPreload string

// The session's one certificate is authority, server and client, so nobody without its key gets in.
const daskOptions = ` --protocol tls --host "$BERTH_ADDRESS" \
  --tls-ca-file "$BERTH_DIR/certificate.pem" --tls-cert "$BERTH_DIR/certificate.pem" --tls-key "$BERTH_DIR/key.pem"`

const daskClient = `import pathlib, tempfile
from distributed import Client, Security
keys = pathlib.Path(tempfile.mkdtemp())
(keys / "c.pem").write_text("""{{certificate}}""")
(keys / "k.pem").write_text("""{{key}}""")
security = Security(tls_ca_file=str(keys / "c.pem"), tls_client_cert=str(keys / "c.pem"), tls_client_key=str(keys / "k.pem"), require_encryption=True)
client = Client("tls://{{address}}:{{port}}", security=security)
`

// daskReady publishes what the scheduler's preloaded lines have written, with its own port under a key.
func daskReady(key string) string {
	return `read -r port dashboard <"$BERTH_DIR/scheduler" && echo "address=$BERTH_ADDRESS ` + key + `=$port ${dashboard:+dashboard_port=$dashboard}"`
}

func dask() models.Application {
	return models.Application{Name: "dask", Description: "Dask, for Python and for ROOT's distributed RDataFrame", Recipe: models.Recipe{
		Needs: []string{"dask"}, Elastic: true, Startup: 20,
		Master:  models.ApplicationRole{Run: daskScheduler(), Ready: daskReady("port")},
		Worker:  daskWorker("port"),
		Busy:    `[ "$(grep -c 'Receive client connection' "$BERTH_LOG")" -gt "$(grep -c 'Close client connection' "$BERTH_LOG")" ]`,
		Connect: map[string]string{"python": daskClient},
		Links:   []models.Link{daskDashboard()},
	}}
}

func daskDashboard() models.Link {
	return models.Link{Name: "dashboard", Port: "dashboard_port", Path: "/status", OnlyShows: true}
}

func daskScheduler() string {
	return writeFile("berth_scheduler.py", daskSchedulerPreload) + `pages=(--no-dashboard --dashboard-address 127.0.0.1:0)
[ -z "$BERTH_LINK_DASHBOARD" ] || pages=(--dashboard --dashboard-address "$BERTH_LISTEN_ADDRESS:0")
exec dask scheduler --port 0 "${pages[@]}" --preload "$BERTH_DIR/berth_scheduler.py"` + daskOptions
}

// Even with no dashboard, a worker opens an HTTP port that gives its logs to anyone on the host.
// It has no pages for the moment until the preloaded line closes it.
func daskWorker(portKey string) models.ApplicationRole {
	return models.ApplicationRole{
		Run: writeFile("no_http.py", "def dask_setup(server): server.http_server.stop()\n") + `export DASK_DISTRIBUTED__WORKER__HTTP__ROUTES='[]'
exec dask worker "tls://$BERTH_MASTER_ADDRESS:$` + variable("BERTH_MASTER_", portKey) + `" --name "$BERTH_PART-$BERTH_RANK-$$" --nthreads "$BERTH_CORES" \
  --memory-limit "$BERTH_MEMORY" --local-directory "$BERTH_DIR" --no-nanny --death-timeout 60 \
  --no-dashboard --dashboard-address 127.0.0.1:0 --preload "$BERTH_DIR/no_http.py"` + daskOptions,
		Ready: `[[ $(<"$BERTH_LOG") == *"Registered to:"* ]]`,
	}
}

// writeFile gives the line that puts a text in the launch's own folder.
func writeFile(name, text string) string {
	return "printf %s " + Quote(text) + ` >"$BERTH_DIR/` + name + "\"\n"
}
