package cli

import (
	"fmt"
	"io"

	"github.com/berth-portal/berth/scheduler/formats/lmstat"
)

type readLicencesCommand struct {
	File string `arg:"" help:"The output of lmstat -a or rlmstat -a, up to 16MiB, or - for standard input."`
}

func (c readLicencesCommand) Run(in invocation) error {
	return withFile(c.File, func(name string, text io.Reader) error {
		features, err := lmstat.Parse(text)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return in.printJSON(features)
	})
}
