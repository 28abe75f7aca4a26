package page

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"

	"github.com/berth-portal/berth/models"
)

// KeyField is the hidden field that tells one showing of a form from every other.
const KeyField = "form_key"

// postForm matches nothing that a person wrote, in which templ escapes every bracket.
var postForm = regexp.MustCompile(`<form\b[^>]*\smethod="post"[^>]*>`)

// addKeys gives a key to every form that posts. It is done here, so that no template can forget it.
// The key comes first, where it is read before an upload's file.
func addKeys(html []byte, now models.Time) []byte {
	return postForm.ReplaceAllFunc(html, func(tag []byte) []byte {
		return fmt.Appendf(slices.Clone(tag), `<input type="hidden" name="%s" value="%d.%s">`, KeyField, int64(now), rand.Text())
	})
}

// KeyMade gives the time at which a key's form was shown, or 0 for what is no key.
func KeyMade(key string) (made models.Time) {
	_, _ = fmt.Sscanf(key, "%d.", (*int64)(&made))
	return made
}
