// Package openstack holds every test that needs a real OpenStack, the driver's
// and the whole system's, so that the cloud is started once.
package openstack
