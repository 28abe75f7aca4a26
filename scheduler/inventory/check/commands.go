package check

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Limits of a command.
const (
	maxArguments      = 256
	MaxArgumentLength = 16_000
)

// Shell reads lines for bash.
func (c Checker) Shell(text string) string {
	text = c.Text(text, MaxArgumentLength)
	if _, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err != nil {
		c.Fail("bash cannot read this (%s): mend it, counting lines from its first", err)
	}
	return text
}

// Command reads a program with its arguments.
func (c Checker) Command(command Arguments) []string {
	switch {
	case len(command) == 0 || Blank(command[0]):
		c.Reject("", `write the program and each argument as a list, such as [sleep, "60"]`)
	case len(command) > maxArguments:
		c.Fail("use at most %d arguments: put the rest in a script", maxArguments)
	}
	for i, argument := range command {
		c.Item(i).Storable(argument, MaxArgumentLength)
	}
	return command
}

// Arguments is a list in which a lone word cannot stand for a list of one,
// since whoever wrote it expects a shell to split it.
type Arguments []string
