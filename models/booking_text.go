package models

import "maps"

// MaxStoredDaily bounds the text, and the bookings that never ran, that one person adds to the database in a day.
const MaxStoredDaily = 64 * MiB

// BookingText is all that people can write at length in a booking.
type BookingText struct {
	Description string            `json:"description,omitempty"`
	MeetingURL  string            `json:"meeting_url,omitempty"`
	Script      string            `json:"script,omitempty"`
	SetUp       string            `json:"setup,omitempty"`
	UserData    string            `json:"user_data,omitempty"`
	Parameters  map[string]string `json:"parameters,omitempty"`
	Inputs      []string          `json:"inputs,omitempty"`
}

// Size adds up its bytes.
func (t BookingText) Size() Bytes {
	size := len(t.Description) + len(t.MeetingURL) + len(t.Script) + len(t.SetUp) + len(t.UserData)
	for _, input := range t.Inputs {
		size += len(input)
	}
	for name, value := range t.Parameters {
		size += len(name) + len(value)
	}
	return Bytes(size)
}

// Text gathers a booking's.
func (b *Booking) Text() BookingText {
	shared := b.Shared()
	return BookingText{
		Description: shared.Description, MeetingURL: shared.MeetingURL,
		Script: b.Run.Script, SetUp: b.Run.SetUp, Parameters: b.Run.Parameters, Inputs: b.Run.Inputs, UserData: b.UserData,
	}
}

// SetText replaces it, without changing anything that a copy of the booking shares.
func (b *Booking) SetText(t BookingText) {
	b.Run.Script, b.Run.SetUp, b.Run.Parameters, b.UserData = t.Script, t.SetUp, maps.Clone(t.Parameters), t.UserData
	b.Run.Inputs = t.Inputs
	if b.Sharing != nil {
		shared := *b.Sharing
		shared.Description, shared.MeetingURL = t.Description, t.MeetingURL
		b.Sharing = &shared
	}
}
