package slurm

import (
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestArgumentsStayTextBehindAPrefix(t *testing.T) {
	const awkward = "it's $(id) \"quoted\"\nand on two lines"
	var site models.Site
	for _, prefix := range [][]string{nil, {"bash", "-c"}, {"sh", "-c"}} {
		site.Settings.Slurm = models.SlurmSettings{Conf: "/a b/slurm.conf", CommandPrefix: prefix}
		got, err := command{"sh", "-c", `printf '%s|%s|' "$SLURM_CONF" "$1"; cat`, "-", awkward}.run(t.Context(), site, "input")
		if want := "/a b/slurm.conf|" + awkward + "|input"; got != want || err != nil {
			t.Errorf("behind %v: %q, %v", prefix, got, err)
		}
	}
	if _, err := (command{"sh", "-c", "echo no such node >&2; exit 1"}).run(t.Context(), site, ""); err == nil || err.Error() != "sh: no such node" {
		t.Errorf("a failure reads as %v", err)
	}
}
