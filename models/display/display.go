// Package display has the shapes in which services hand what they have read to pages, the API and
// the command line. None of it is stored, and nothing is decided on it.
package display
