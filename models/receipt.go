package models

// Receipt says that a form has taken effect. It is stored with the change itself.
type Receipt struct {
	// Digest stands for the sender, the form and what was in it.
	Digest string `gorm:"primaryKey"`
	At     Time
	// Answer is what the sender was told, sealed. It is empty until that is known, and again once it is old.
	Answer string
}

// RequestKey is an idempotency key, with a digest of the request that it came with.
type RequestKey struct{ Text, Digest string }
