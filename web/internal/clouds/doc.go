// Package clouds tests the whole of Berth on real libvirt hosts, and so in real time.
package clouds
