package libvirt

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"github.com/berth-portal/berth/models"
)

// readyWindow is how far back the console is searched for the text that says that a guest is ready.
const readyWindow = models.MiB

var terminalCodes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[@-Z\\-_c])`)

// console gives the end of what a guest has printed, here and on the hosts before. What cannot be read is left out.
func (p *pool) console(name string, limit models.Bytes) string {
	log := p.tail(name+consoleEnding, limit)
	if left := limit - models.Bytes(len(log)); left > 0 {
		log = append(p.tail(name+earlierEnding, left), log...)
	}
	return printable(log)
}

func (p *pool) tail(name string, limit models.Bytes) []byte {
	size, err := p.size(name)
	if err != nil || size == 0 {
		return nil
	}
	var log bytes.Buffer
	if length := min(size, limit); p.read(name, size-length, length, &log) != nil {
		return nil
	}
	// The padding is not skipped by position, because a log that virtlogd has rotated has none.
	return bytes.TrimLeft(log.Bytes(), "\x00")
}

// printable makes any bytes fit for a page and a database, and never longer.
func printable(log []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, terminalCodes.ReplaceAllString(strings.ToValidUTF8(string(log), "?"), ""))
}
