// Package docs is the manual, for the portal to serve.
package docs

import "embed"

// Files are its pages, in Markdown, and their pictures.
//
//go:embed *.md */*.md pictures
var Files embed.FS
