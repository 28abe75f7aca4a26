// Package routes holds the test that walks the whole portal's router as every role.
package routes
