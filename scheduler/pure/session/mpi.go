package session

import (
	_ "embed"

	"github.com/berth-portal/berth/models"
)

var (
	//go:embed mpi_master.sh
	mpiMaster string
	//go:embed mpi_worker.sh
	mpiWorker string
)

func mpi() models.Application {
	return models.Application{Name: "mpi", Description: "MPI, with a rank for each worker", Recipe: models.Recipe{
		Parameters: []models.Parameter{{
			Name: "program", Description: "A program and its arguments, to run on all ranks. Leave it out to get a line that launches any",
		}},
		Needs: []string{"mpirun"}, Together: true, WorkersFirst: true, OnePart: true, Startup: 5, BatchWith: "program",
		Master: models.ApplicationRole{Run: mpiMaster + holdLines, Ready: `[ -n "$BERTH_PARAM_PROGRAM" ] || { ` + heldReady + `; }`},
		Worker: models.ApplicationRole{
			Run:   portLines + mpiWorker,
			Ready: `[[ $(<"$BERTH_LOG") =~ listening\ on\ .*\ port\ ([0-9]+) ]] && echo "address=$BERTH_ADDRESS port=${BASH_REMATCH[1]}"`,
		},
		Busy:    `[ -n "$BERTH_PARAM_PROGRAM" ] || ` + heldBusy,
		Connect: heldConnect("", "mpirun -n {{workers}} PROGRAM"),
	}}
}
