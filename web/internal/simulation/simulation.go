// Package simulation holds Berth to its promises on seeded runs. Its tests drive
// the real services, as two processes on one database, with a fake clock and sites
// that fail. A seed decides everything, down to the order in which goroutines go on.
package simulation
