// Package deploy has only tests, which give each file in deploy/ to the program that would read it.
package deploy
