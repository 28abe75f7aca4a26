package cli

import (
	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/berth-portal/berth/web/internal/client"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run prints what makes a shell ask berth itself, with the line so far in COMP_LINE.
func (c completionCommand) Run(in invocation) error {
	const bash = "complete -o default -C berth berth"
	in.printf("%s\n", map[string]string{
		"bash": bash,
		"zsh":  "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\nautoload -Uz bashcompinit && bashcompinit\n" + bash,
		"fish": `complete --command berth --no-files --arguments '(env COMP_LINE=(commandline --current-process --cut-at-cursor) berth)'`,
	}[c.Shell])
	return nil
}

// completeIfAsked exits if it was.
func completeIfAsked(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictors(client.Predictors()), kongplete.WithPredictor("file", complete.PredictFiles("*")))
}
