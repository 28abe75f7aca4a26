// Package sessions tests sessions from the API down to real processes.
package sessions
