package models

// CoAllocation is the rule by which work is given its sites.
type CoAllocation string

// The rules that place one booking at a time.
const (
	// WorstFit sends each part to the site that then has most free.
	WorstFit CoAllocation = "worst-fit"
	// FewestSites fills one site before it opens the next.
	FewestSites CoAllocation = "fewest-sites"
	// CloseToFiles sends each part where its datasets are, or else where they arrive soonest.
	CloseToFiles CoAllocation = "close-to-files"
)

// CoAllocations lists them.
func CoAllocations() []CoAllocation { return []CoAllocation{WorstFit, FewestSites, CloseToFiles} }
