package session

import _ "embed"

var (
	//go:embed hold.sh
	holdLines string
	//go:embed port.sh
	portLines string
)

const (
	heldReady = `[ -s "$BERTH_DIR/held" ] && cat "$BERTH_DIR/held"`
	heldBusy  = `! flock --nonblock "$BERTH_DIR/in-use" true`
)

// heldConnect gives the line that runs a command on held cores. Each kind of site publishes what only its own line needs.
func heldConnect(srunOptions, command string) map[string]string {
	line := "{{run}} " + command + "\n"
	return map[string]string{
		"srun":    "srun --jobid={{job}} --overlap --nodelist={{node}} --nodes=1 --ntasks=1 " + srunOptions + line,
		"shell":   "# As {{account}}, on the machine where the site runs\n" + line,
		"machine": "# In the machine at {{machine}}\nsudo " + line,
	}
}
