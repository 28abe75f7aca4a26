//go:build full

package local

import (
	"os"
	"path/filepath"
	"testing"
)

// These need sudo, and the right to use it as the account nobody.

func TestContractAsASeparateAccount(t *testing.T) {
	work := workOf("sleep 60 & sleep 60")
	work.Site.Settings.Local.User = "nobody"
	testContract(t, Driver{Folder: t.TempDir()}, work)
}

func TestASeparateAccountCannotReadBerthsFiles(t *testing.T) {
	d := Driver{Folder: t.TempDir()}
	work := workOf("id -un; ls " + d.Folder + "/* 2>/dev/null")
	work.Site.Settings.Local.User = "nobody"
	if got := runUntil(t, d, work, finished).Processes[0]; got.Output != "nobody\n" || *got.ExitCode == 0 {
		t.Fatalf("got %+v", got)
	}
}

func TestASeparateAccountIsLentTheImageUntilTheEnd(t *testing.T) {
	lent := filepath.Dir(testImageIsReadable(t, Driver{Folder: t.TempDir()}, "nobody"))
	if _, err := os.Stat(lent); !os.IsNotExist(err) {
		t.Errorf("%s is still there: %v", lent, err)
	}
}
