package session

import (
	_ "embed"

	"github.com/berth-portal/berth/models"
)

var (
	//go:embed jupyter.sh
	jupyterLines string
	//go:embed jupyter_config.py
	jupyterConfig string
)

const (
	// Without a portal that opens links, the notebook is published for a tunnel instead.
	jupyterReady = `[[ $(cat "$BERTH_DIR"/run/jpserver-*.json) =~ \"port\":\ *([0-9]+), ]] &&
if [ -n "$BERTH_LINK_NOTEBOOK" ]; then echo "notebook_port=${BASH_REMATCH[1]}"; else echo "address=$BERTH_ADDRESS port=${BASH_REMATCH[1]}"; fi`
	jupyterStop = `[ ! -L "$BERTH_DIR/run" ] || rm -rf -- "$(readlink "$BERTH_DIR/run")"`
	jupyterBusy = `[ ! -e "$BERTH_DIR/idle" ]`
)

func jupyterServer() string {
	return writeFile("jupyter_server_config.py", jupyterConfig) + jupyterLines
}

func jupyter() models.Application {
	return models.Application{Name: "jupyter", Description: "JupyterLab, with all the workers' cores on one host", Recipe: models.Recipe{
		Needs: []string{models.JupyterProgram}, Together: true, OneHost: true, Startup: 15,
		Master:  models.ApplicationRole{Run: jupyterServer(), Ready: jupyterReady, Stop: jupyterStop},
		Busy:    jupyterBusy,
		Connect: map[string]string{"url": "https://{{address}}:{{port}}/lab?token={{token}}"},
		Links:   []models.Link{{Name: "notebook", Port: "notebook_port", Path: "/lab"}},
	}}
}

// jupyterDask starts its two servers side by side, since each takes seconds, and ends when either does.
func jupyterDask() models.Application {
	r := jupyter().Recipe
	r.Needs, r.Together, r.OneHost, r.Elastic, r.Startup = append(r.Needs, "dask"), false, false, true, 25
	r.Master.Run = "(\n" + daskScheduler() + "\n) &\n" +
		writeFile("start.py", "from distributed import Client\n\nclient = Client()\n") +
		`export DASK_CONFIG=$BERTH_DIR/client.yaml PYTHONSTARTUP=$BERTH_DIR/start.py` + "\n(\n" + jupyterServer() + `) &
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
trap 'exit 143' TERM
wait -n`
	r.Master.Ready = daskReady("scheduler_port") + " && " + jupyterReady
	r.Worker = daskWorker("scheduler_port")
	r.Links = append(r.Links, daskDashboard())
	return models.Application{Name: "jupyter-dask", Description: "JupyterLab, with a Dask client that is connected to all the workers", Recipe: r}
}
