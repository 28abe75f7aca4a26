package models

// Policy is the rule by which a queue starts its work.
type Policy string

// The policies.
const (
	// FCFS starts work strictly in order.
	FCFS Policy = "fcfs"
	// EASY lets later work go first if that does not delay the head of the queue.
	EASY Policy = "easy"
	// Conservative lets later work go first if that delays nothing.
	Conservative Policy = "conservative"
	// Adaptive is EASY in an order that favours work which is likely to be short, and that nothing can starve in.
	Adaptive Policy = "adaptive"
)

// Policies lists them, the default first.
func Policies() []Policy { return []Policy{Adaptive, EASY, Conservative, FCFS} }
