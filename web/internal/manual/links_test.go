package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models/must"
)

const root = "../../.."

func read(path string) string { return string(must.Get(os.ReadFile(path))) }

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
)

func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(read(page), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhereAndTheContentsListEveryPage(t *testing.T) {
	readme, contents := root+"/README.md", root+"/docs/README.md"
	for _, page := range slices.Concat(must.Get(filepath.Glob(root+"/docs/*.md")), must.Get(filepath.Glob(root+"/docs/*/*.md")), []string{readme}) {
		if page != readme && page != contents && !strings.Contains(read(contents), "]("+strings.TrimPrefix(page, root+"/docs/")+")") {
			t.Errorf("the contents do not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(read(page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil || match[2] != "" && !slices.Contains(anchors(target), match[2]) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
