//go:build full

package slurmtest

import "testing"

func TestClustersRunSideBySide(t *testing.T) {
	first, second := Start(t, 2), Start(t, 1)
	first.Await(first.Submit(Member, "sleep 60"), "RUNNING")
	first.Down()()
	if mine, theirs := first.Run("squeue", "-h", "-o", "%u"), second.Run("squeue", "-h"); mine != Member || theirs != "" {
		t.Errorf("the first runs %q and the second %q", mine, theirs)
	}
}
