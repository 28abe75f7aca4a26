package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
)

// progress is a bar on standard error. It appears only on a terminal, and only once the work has proved long.
type progress struct {
	label           string
	total           int
	terminal, drawn bool
	next            time.Time
}

func newProgress(label string, total int) *progress {
	return &progress{label: label, total: total, terminal: isatty.IsTerminal(os.Stderr.Fd()), next: time.Now().Add(300 * time.Millisecond)}
}

func (p *progress) show(done int) {
	if !p.terminal || time.Now().Before(p.next) {
		return
	}
	const width = 30
	filled := width * done / p.total
	fmt.Fprintf(os.Stderr, "\r%s [%s%s] %3d%%", p.label, strings.Repeat("#", filled), strings.Repeat("-", width-filled), 100*done/p.total)
	p.drawn, p.next = true, time.Now().Add(100*time.Millisecond)
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}
