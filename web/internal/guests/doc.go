// Package guests tests the built-in applications in real Debian guests, on libvirt hosts that share a bridge.
// Emulated guests are too slow for every run of the tests: make test-guests builds their image and runs these.
package guests
