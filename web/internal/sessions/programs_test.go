//go:build full

package sessions

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const isolatedVariable = "BERTH_TEST_ISOLATED"

// isolated reports whether the test has a network of loopback alone. If not, it has run the test again in one, and the caller returns.
// PROOF and MPI listen on every interface. Without a second address, Slurm finds no IPv4.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		return true
	}
	t.Parallel()
	again := exec.CommandContext(t.Context(), "unshare", "--net", "sh", "-c", `ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$@"`,
		"sh", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=9m")
	again.Env = append(os.Environ(), isolatedVariable+"=1")
	if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Errorf("%v\n%s", err, output)
	}
	return false
}

// activateROOT gives set-up lines for the conda environment that .ci/run installs.
func activateROOT(t *testing.T) string {
	prefix := filepath.Join(cmp.Or(os.Getenv("BERTH_TEST_CACHE"), "/var/cache/berth-test"), "root-6.20.6")
	if _, err := os.Stat(prefix + "/bin/xrootd"); err != nil {
		t.Fatalf("ROOT is missing, which .ci/run installs: %v", err)
	}
	return fmt.Sprintf(`export CONDA_PREFIX=%[1]s PATH=%[1]s/bin:$PATH; for f in %[1]s/etc/conda/activate.d/*.sh; do . $f >/dev/null; done`, prefix)
}

// programs gives a folder that every account can use, with a PROOF selector, and an MPI program that adds up its ranks.
func programs(t *testing.T) string {
	folder, err := os.MkdirTemp("/tmp", "berth-programs") //nolint:usetesting // other accounts cannot enter the test's own
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	shell(t, ".", "cp testdata/* "+folder+" && cd "+folder+" && mpicc -o ranks ranks.c && chmod -R a+rwX .")
	return folder
}

func shell(t *testing.T, folder, lines string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-c", lines)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "HOME="+t.TempDir())
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

// selecting types at the prompt of the ROOT that a line starts, once PROOF is open.
func selecting(line, first string) string {
	return strings.TrimSpace(line) + " -b <<'TYPED'\n" + first + ".x select.C\n.q\nTYPED"
}

func TestMPIOnThisMachine(t *testing.T) {
	if !isolated(t) {
		return
	}
	folder := programs(t)
	p := start(t, `sites: [{name: lab, driver: local, applications: [mpi], hosts: [{names: "l[1-4]", cores: 2, memory: 2GiB}]}]`)
	b := p.awaitState(p.book(now(`"application": "mpi", "parts": [{"instances": 3}], "parameters": {"program": "`+folder+`/ranks $(id) it's"}`)), "done")
	expectIn(t, p.output(b), "3 ranks add up to 3, given <$(id)> <it's>")

	b = p.awaitState(p.book(now(`"application": "mpi", "parts": [{"instances": 4}]`)), "active")
	expectIn(t, shell(t, folder, strings.Replace(b.Connect["shell"], "PROGRAM", "./ranks", 1)), "4 ranks add up to 6")
	expectIn(t, shell(t, folder, strings.Replace(b.Connect["shell"], "PROGRAM", "printenv OMPI_MCA_btl", 1)), "self,vader")
	t.Log("what the line started ends with the session")
	shell(t, folder, "{ "+strings.Replace(b.Connect["shell"], "PROGRAM", "sh -c 'touch begun; exec sleep 600'", 1)+"} >/dev/null 2>&1 & until [ -e begun ]; do sleep 0.05; done")
	p.end(b)
}

func TestPROOFOnThisMachineIsLiteUnlessItsNetworkIsPrivate(t *testing.T) {
	if !isolated(t) {
		return
	}
	folder, setUp := programs(t), activateROOT(t)
	p := start(t, fmt.Sprintf(`sites:
  - {name: lab, driver: local, applications: [proof, proof-lite], setup: %[1]q, hosts: [{names: l1, cores: 2, memory: 2GiB}]}
  - {name: vault, driver: local, applications: [proof, proof-lite], private_network: true, setup: %[1]q, hosts: [{names: v1, cores: 2, memory: 2GiB}]}`, setUp))
	b := p.awaitState(p.book(now(`"application": "proof", "parts": [{"site": "lab", "instances": 2}]`)), "active")
	expectIn(t, shell(t, folder, selecting(b.Connect["shell"], "")), "100000 entries from 2 workers")
	p.end(b)

	b = p.awaitState(p.book(now(`"application": "proof", "parts": [{"site": "vault", "instances": 2}]`)), "active")
	expectIn(t, shell(t, folder, setUp+"\n"+selecting("root -l", b.Connect["root"])), "100000 entries from 2 workers")
	p.end(b)
}
