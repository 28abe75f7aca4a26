// Package manual holds the tests that check the docs against the product.
package manual
