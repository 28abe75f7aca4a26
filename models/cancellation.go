package models

// Cancellation is all that goes when some bookings are cancelled or released, in the order in which they were made.
type Cancellation []CancelledBooking

// CancelledBooking is one booking of a cancellation, as it was before.
type CancelledBooking struct {
	Booking
	// Refund is what comes back of its cost, and Fee what is kept beyond the price of the time that it has had.
	Refund, Fee Credits
	// Because says which booking's success it needed, or which block it was inside, if it was not itself asked for.
	Because string
	// Reason is what whoever asked for it has said to its owner.
	Reason string
}

// Cost adds up what the bookings had set aside.
func (c Cancellation) Cost() (sum Credits) {
	for i := range c {
		sum += c[i].Cost
	}
	return sum
}

// Refund adds up what comes back.
func (c Cancellation) Refund() (sum Credits) {
	for i := range c {
		sum += c[i].Refund
	}
	return sum
}

// Fee adds up the fees.
func (c Cancellation) Fee() (sum Credits) {
	for i := range c {
		sum += c[i].Fee
	}
	return sum
}

// Dependants gives those that go only because another does.
func (c Cancellation) Dependants() (dependants Cancellation) {
	for _, one := range c {
		if one.Because != "" {
			dependants = append(dependants, one)
		}
	}
	return dependants
}
