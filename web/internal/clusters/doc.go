// Package clusters has the whole-system tests of reservations, on real Slurm clusters.
package clusters
