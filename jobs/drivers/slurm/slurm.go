// Package slurm is the driver for Slurm clusters. It uses Slurm's own commands,
// run locally or behind a prefix such as ssh, and keeps nothing between calls
// that it could not ask for again.
package slurm

// Driver reserves nodes, and runs members' jobs on them.
type Driver struct{}
