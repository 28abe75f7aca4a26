package models

// Check is one thing that "test connection" tried.
type Check struct {
	// What completes a heading, such as "Storage pool default on h1".
	What string `json:"what"`
	// Problem says what is wrong and how to mend it. It is empty if all is well.
	Problem string `json:"problem,omitempty"`
}
