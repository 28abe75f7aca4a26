package check

import (
	"path"
	"strings"
	"unicode"
)

const maxPathLength = 1000

// AbsolutePath reads the path of a file or a folder at a site.
func (c Checker) AbsolutePath(text string) string {
	clean := path.Clean(c.Text(text, maxPathLength))
	if !path.IsAbs(clean) || clean == "/" || strings.ContainsFunc(clean, unicode.IsControl) {
		c.Reject(text, "write its whole path on one line, such as /data/run-3")
	}
	return clean
}

// PathWithin reports whether a clean path is a folder, or lies inside it.
func PathWithin(folder, file string) bool {
	return file == folder || strings.HasPrefix(file, folder+"/")
}
