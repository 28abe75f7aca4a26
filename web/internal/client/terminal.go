package client

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// terminal is the only way out for text, so that nothing that a portal or another member wrote can
// move the cursor, retitle the window or forge a line. It ignores a closed output.
type terminal struct{ w io.Writer }

func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// escape rewrites the characters that steer a terminal. Ranging also replaces what is not UTF-8.
func escape(text string, as func(rune) string) string {
	var safe strings.Builder
	for _, r := range text {
		if steers(r) {
			safe.WriteString(as(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func visible(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func (t terminal) line(format string, args ...any) {
	_, _ = fmt.Fprintln(t.w, visible(fmt.Sprintf(format, args...)))
}

// text keeps the lines and tabs of what is meant to be copied, or was printed by a program.
func (t terminal) text(text string) {
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i := range cells {
			cells[i] = visible(cells[i])
		}
		_, _ = fmt.Fprintln(t.w, strings.Join(cells, "\t"))
	}
}

func (t terminal) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = fmt.Fprint(w, visible(cell), "\t")
		}
		_, _ = fmt.Fprintln(w)
	}
	_ = w.Flush()
	for line := range strings.Lines(aligned.String()) {
		t.line("%s", strings.TrimRight(line, " \n"))
	}
}

func (t terminal) suggest(s suggestion) {
	t.line("")
	t.line("%s:", s.what)
	t.line("  %s", s.command)
}

// json prints a valid document, whose strings decode to just what they did. JSON itself escapes only what is below a space.
func (t terminal) json(body []byte) {
	var indented bytes.Buffer
	_ = json.Indent(&indented, bytes.TrimSpace(body), "", "  ") // It has been decoded once already.
	_, _ = fmt.Fprintln(t.w, escape(indented.String(), func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return fmt.Sprintf(`\u%04x`, r)
	}))
}
