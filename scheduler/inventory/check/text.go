package check

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
)

// PlainName matches the names of things, which need no quoting in an address, a command or a host list.
var PlainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// SlurmName matches the names of Slurm's that are safe in a command's options and lists.
var SlurmName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.+@-]{0,99}$`)

// Blank reports whether nothing but spaces was typed.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// OrElse gives the text without spaces around it, or the default if nothing is left.
func OrElse(text, otherwise string) string { return cmp.Or(strings.TrimSpace(text), otherwise) }

// Name reads the name of a thing.
func (c Checker) Name(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > MaxNameLength || !PlainName.MatchString(text) {
		c.Reject(text, "write up to "+strconv.Itoa(MaxNameLength)+" letters (a to z), digits, dots, hyphens and underscores, beginning with a letter or digit")
	}
	return text
}

// Text reads prose, which may be empty.
func (c Checker) Text(text string, limit int) string {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	c.Storable(text, limit)
	return text
}

// Storable refuses text that is too long, is not UTF-8, or has control characters.
func (c Checker) Storable(text string, limit int) {
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		c.Fail("remove the control characters, and use UTF-8")
	case utf8.RuneCountInString(text) > limit:
		c.Fail("use at most %d characters", limit)
	}
}

// Word reads text without spaces, which may be empty.
func (c Checker) Word(text string, limit int, example string) string {
	text = c.Text(text, limit)
	if len(strings.Fields(text)) > 1 {
		c.Reject(text, "write it without spaces, such as "+example)
	}
	return text
}

// Printable makes a file's name fit to be stored. It is only ever shown, so nothing is refused for it.
func Printable(name string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r < ' ' }), " "))
	return string(runes[:min(len(runes), MaxLineLength)])
}

// Parameters and instructions become variables and keys, in any language.
var identifier = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

// Identifier reads a name that can be a variable's.
func (c Checker) Identifier(text string) string {
	if !identifier.MatchString(text) {
		c.Reject(text, "write up to 32 small letters, digits and underscores, beginning with a letter")
	}
	return text
}

// Digest reads a SHA-256 digest, which may be left out.
func (c Checker) Digest(text string) string {
	if Blank(text) {
		return ""
	}
	return Parse(c, text, models.ParseDigest)
}

// Flag reads true or false. Left out, it is false.
func (c Checker) Flag(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		c.Reject(text, "write true or false")
	}
	return false
}

// Choice reads one of a few words, in any letter case.
func Choice[T ~string](c Checker, text string, choices ...T) T {
	words := make([]string, len(choices))
	for i, word := range choices {
		words[i] = string(word)
		if strings.EqualFold(words[i], strings.TrimSpace(text)) {
			return word
		}
	}
	c.Reject(text, "choose from "+strings.Join(words, ", "))
	return ""
}
