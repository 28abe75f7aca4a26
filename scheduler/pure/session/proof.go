package session

import (
	_ "embed"

	"github.com/berth-portal/berth/models"
)

//go:embed proof.sh
var proofDaemon string

func proofRole(role string) models.ApplicationRole {
	return models.ApplicationRole{
		Run:   "role=" + role + "\n" + portLines + proofDaemon,
		Ready: `grep -q 'xrootd .* initialization completed' "$BERTH_LOG" && cat "$BERTH_DIR/` + role + `.published"`,
	}
}

// proof has a daemon for each worker. With authentication on, ROOT's client crashes, and so it has none.
func proof() models.Application {
	return models.Application{Name: "proof", Description: "ROOT's PROOF: on several hosts where the network is private, and otherwise PROOF-Lite", Recipe: models.Recipe{
		Needs: []string{"xrootd", "proofserv"}, WorkersFirst: true, Unguarded: true, Otherwise: "proof-lite", Startup: 20,
		Master: proofRole("master"), Worker: proofRole("worker"),
		Busy:    `compgen -G "$BERTH_DIR/master/.xproofd.*/activesessions/*"`,
		Connect: map[string]string{"url": "{{user}}@{{address}}:{{port}}", "root": `TProof *proof = TProof::Open("{{user}}@{{address}}:{{port}}");` + "\n"},
	}}
}

// proofLite has no daemon: the member's own ROOT is the master. By itself that waits five seconds for a worker, and then goes on without it.
func proofLite() models.Application {
	return models.Application{Name: "proof-lite", Description: "ROOT's PROOF-Lite, on the cores of one host", Recipe: models.Recipe{
		Needs: []string{"root", "proofserv"}, Together: true, OneHost: true, Startup: 5,
		Master: models.ApplicationRole{Run: holdLines, Ready: heldReady}, Busy: heldBusy,
		Connect: heldConnect("--pty ", `root -l -e 'gEnv->SetValue("ProofLite.StartupTimeOut", 120); TProof::Open("lite://", "workers={{cores}}")'`),
	}}
}
