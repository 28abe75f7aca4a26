package models

// Tier is a contract's level of service.
type Tier string

// The tiers.
const (
	Bronze Tier = "bronze"
	Silver Tier = "silver"
	Gold   Tier = "gold"
)

// TierRules are what a tier's contracts may do. Operators can change them.
type TierRules struct {
	Tier Tier `gorm:"primaryKey"`
	// Timings are the kinds of booking that it may make.
	Timings []Timing `gorm:"serializer:json"`
	// Promise tells a member what the tier is for.
	Promise     string
	Preemptible bool
	MayPreempt  bool
}

// Bookable reports whether the tier allows any timing.
func (r TierRules) Bookable() bool { return len(r.Timings) > 0 }

// Timings lists those that a tier can allow, from the least demanding.
func Timings() []Timing { return []Timing{BestEffort, Fixed, Flexible, Urgent} }
