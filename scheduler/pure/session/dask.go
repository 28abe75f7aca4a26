package session

import "github.com/berth-portal/berth/models"

// The session's one certificate is authority, server and client, so nobody without its key gets in.
const daskOptions = `--protocol tls --host "$BERTH_ADDRESS" --no-dashboard --dashboard-address 127.0.0.1:0 --preload "$BERTH_DIR/no_http.py" \
  --tls-ca-file "$BERTH_DIR/certificate.pem" --tls-cert "$BERTH_DIR/certificate.pem" --tls-key "$BERTH_DIR/key.pem"`

// Even with no dashboard, each process opens an HTTP port that gives its logs to anyone on the host.
// It has no pages for the moment until the preloaded lines close it.
const daskWithoutHTTP = `export DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES='[]' DASK_DISTRIBUTED__WORKER__HTTP__ROUTES='[]'
[ -e "$BERTH_DIR/no_http.py" ] || echo 'def dask_setup(server): server.http_server.stop()' >"$BERTH_DIR/no_http.py"
`

const daskClient = `import pathlib, tempfile
from distributed import Client, Security
keys = pathlib.Path(tempfile.mkdtemp())
(keys / "c.pem").write_text("""{{certificate}}""")
(keys / "k.pem").write_text("""{{key}}""")
security = Security(tls_ca_file=str(keys / "c.pem"), tls_client_cert=str(keys / "c.pem"), tls_client_key=str(keys / "k.pem"), require_encryption=True)
client = Client("tls://{{address}}:{{port}}", security=security)
`

func dask() models.Application {
	return models.Application{Name: "dask", Description: "Dask, for Python and for ROOT's distributed RDataFrame", Recipe: models.Recipe{
		Needs: []string{"dask"}, Elastic: true, Startup: 20,
		Master: models.ApplicationRole{
			Run:   daskWithoutHTTP + `exec dask scheduler --port 0 ` + daskOptions,
			Ready: `[[ $(<"$BERTH_LOG") =~ Scheduler\ at:\ +tls://[^\ ]+:([0-9]+) ]] && echo "address=$BERTH_ADDRESS port=${BASH_REMATCH[1]}"`,
		},
		Worker: models.ApplicationRole{
			Run: daskWithoutHTTP + `exec dask worker "tls://$BERTH_MASTER_ADDRESS:$BERTH_MASTER_PORT" --name "$BERTH_PART-$BERTH_RANK-$$" --nthreads "$BERTH_CORES" \
  --memory-limit "$BERTH_MEMORY" --local-directory "$BERTH_DIR" --no-nanny --death-timeout 60 ` + daskOptions,
			Ready: `[[ $(<"$BERTH_LOG") == *"Registered to:"* ]]`,
		},
		Busy:    `[ "$(grep -c 'Receive client connection' "$BERTH_LOG")" -gt "$(grep -c 'Close client connection' "$BERTH_LOG")" ]`,
		Connect: map[string]string{"python": daskClient},
	}}
}
