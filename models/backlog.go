package models

// Backlog is what waits, and what is going wrong, over the whole installation.
type Backlog struct {
	// DueSteps wait for a worker, the first of them for LongestWait.
	DueSteps    int
	LongestWait Seconds
	// FailingSteps failed when they were last tried.
	FailingSteps int
	UnsentMail   int
	// Bookings counts those that are not final, by state.
	Bookings map[string]int
	// Breaches counts the bookings that broke a guarantee, by contract.
	Breaches map[string]int
	// HostsDown and Silent have an entry for each site. Silent is 1 if it does not answer.
	HostsDown, Silent map[string]int
}
