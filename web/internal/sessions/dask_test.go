//go:build full

package sessions

import (
	"os/exec"
	"strings"
	"testing"
)

// python is Debian's, which has python3-distributed.
const python = "/usr/bin/python3"

// computeOnAll follows the page's instructions, and counts the workers that answer.
func (p portal) computeOnAll(instructions string) string {
	p.Helper()
	return p.python(instructions + "print(len(client.run(lambda: 1)), client.submit(sum, range(101)).result())\n")
}

func (p portal) python(lines string) string {
	p.Helper()
	client := exec.CommandContext(p.Context(), python, "-")
	client.Stdin = strings.NewReader(lines)
	var problems strings.Builder
	client.Stderr = &problems
	output, err := client.Output()
	if err != nil {
		p.Fatalf("%v: %s", err, &problems)
	}
	return strings.TrimSpace(string(output))
}

func TestDaskOnThisMachine(t *testing.T) {
	p := start(t, `sites: [{name: lab, driver: local, applications: [dask], hosts: [{names: "l[1-2]", cores: 2, memory: 2GiB}]}]`)
	b := p.awaitState(p.book(now(`"application": "dask", "parts": [{"instances": 3}]`)), "active")
	if got := p.computeOnAll(b.Connect["python"]); got != "3 5050" {
		t.Errorf("got %q", got)
	}
	// Each process has one port, which asks for the session's key.
	pids := p.python(b.Connect["python"] + "import os\nprint(client.run_on_scheduler(os.getpid), *client.run(os.getpid).values())\n")
	listening := shell(t, ".", "ss --listening --tcp --processes")
	for pid := range strings.FieldsSeq(pids) {
		if n := strings.Count(listening, "pid="+pid+","); n != 1 {
			t.Errorf("process %s of %s listens on %d ports:\n%s", pid, pids, n, listening)
		}
	}
	p.end(b)
}
