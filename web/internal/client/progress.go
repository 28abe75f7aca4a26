package client

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress counts what is written to it, and shows a bar where a person is watching. A size of -1 is one that is not known.
func progress(what string, size int64) *progressbar.ProgressBar {
	var to io.Writer = os.Stderr
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		to = io.Discard
	}
	if size == 0 {
		size = -1 // The library takes no bar of no length.
	}
	return progressbar.NewOptions64(size, progressbar.OptionSetWriter(to), progressbar.OptionSetDescription(what), progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(), progressbar.OptionUseIECUnits(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}
