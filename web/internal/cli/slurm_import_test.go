package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models/must"
)

func TestAPrefixsWordsAreTakenAsTheyAre(t *testing.T) {
	var given commands
	line := "admin slurm import --command-prefix ssh --command-prefix -o --command-prefix=Ciphers=a,b --command-prefix=-l --command-prefix -- --command-prefix --help --email {login}@example.org"
	must.Get(given.parser().Parse(strings.Fields(line)))
	if got := given.Admin.Slurm.Import.CommandPrefix; !slices.Equal(got, words{"ssh", "-o", "Ciphers=a,b", "-l", "--", "--help"}) {
		t.Errorf("%q", got)
	}
}
