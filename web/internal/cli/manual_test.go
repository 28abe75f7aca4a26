package cli

import (
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/berth-portal/berth/docs"
	"github.com/berth-portal/berth/models/must"
)

func section(t *testing.T, page, from, until string) string {
	text, err := os.ReadFile("../../../" + page)
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(text), from)
	rest, _, _ = strings.Cut(rest, until)
	return rest
}

func TestTheManualAndTheExampleHaveEverySettingAndNoOther(t *testing.T) {
	defaults := map[string]string{}
	for _, flag := range new(commands).parser().Model.Flags {
		if flag.Name != "help" && flag.Name != "demo" {
			defaults[flag.Envs[0]] = flag.Default
		}
	}
	table := section(t, "docs/operators/operating.md", "## Settings", "\n## ")
	for where, text := range map[string]string{"the manual": table, "the example": section(t, "deploy/berth.env.example", "#", "\x00")} {
		named := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`BERTH_[A-Z_]+`).FindAllString(text, -1))))
		if want := slices.Sorted(maps.Keys(defaults)); !slices.Equal(named, want) {
			t.Errorf("%s has\n%v\nand the program\n%v", where, named, want)
		}
	}
	for name, value := range defaults {
		if value != "" && !strings.Contains(table, "`"+name+"` | `"+value+"` |") {
			t.Errorf("the manual should give %s the default %s", name, value)
		}
	}
}

func TestTheManualListsEveryCommand(t *testing.T) {
	rows := strings.Split(section(t, "docs/operators/operating.md", "## Commands", "\n## ")+section(t, "docs/researchers/command-line.md", "| Command |", "\n## "), "\n")
	for _, command := range new(commands).parser().Model.Leaves(true) {
		var words []string
		for node := command; node.Type == kong.CommandNode; node = node.Parent {
			words = append(words, node.Name)
		}
		if !slices.ContainsFunc(rows, func(row string) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return !regexp.MustCompile("^[|][^|]*[ `]" + word + "[ `]").MatchString(row) })
		}) {
			t.Errorf("no table of commands has %s", command.FullPath())
		}
	}
}

func TestEveryFlagThatTheManualGivesToBerthExists(t *testing.T) {
	flags := map[string]bool{}
	_ = kong.Visit(new(commands).parser().Model, func(node kong.Visitable, next kong.Next) error {
		if flag, is := node.(*kong.Flag); is {
			flags["--"+flag.Name] = true
		}
		return next(nil)
	})
	for _, page := range slices.Concat(must.Get(fs.Glob(docs.Files, "*.md")), must.Get(fs.Glob(docs.Files, "*/*.md"))) {
		for _, line := range regexp.MustCompile("(?m)(^ +|^[$] |`)berth [a-z][^`|\n]*").FindAllString(section(t, "docs/"+page, "#", "\x00"), -1) {
			for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(line, -1) {
				if !flags[flag] {
					t.Errorf("%s: there is no %s in %s", page, flag, line)
				}
			}
		}
	}
}
