package federation

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/check"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
)

const maxFileSize = 16 * models.MiB

// federation is a federation file as it was typed.
type federation struct {
	Operators      []string                 `yaml:"operators"`
	OperatorGroups []string                 `yaml:"operator_groups"`
	Sites          []siteEntry              `yaml:"sites"`
	Pools          []poolEntry              `yaml:"pools"`
	Applications   []applicationSpec        `yaml:"applications"`
	Images         []imageEntry             `yaml:"images"`
	Datasets       []datasetEntry           `yaml:"datasets"`
	Templates      []contracts.TemplateSpec `yaml:"templates"`
	Communities    []communityEntry         `yaml:"communities"`
	Limits         struct {
		Ahead string `yaml:"ahead"`
	} `yaml:"limits"`
	Unit string `yaml:"unit"`
}

// file is a federation file that has been read, and what is wrong with it so far.
type file struct {
	federation
	decoder
	name  string
	check check.Checker
}

// readFile fails only on what is not YAML. Other faults wait in the checker, to be listed with the rest.
func readFile(name string, r io.Reader) (*file, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(maxFileSize)+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if len(data) > int(maxFileSize) {
		return nil, fmt.Errorf("%s is larger than %s: split it, or name hosts with lists such as n[001-500]", name, maxFileSize)
	}
	if likelyValues(data) > maxLikelyValues {
		return nil, fmt.Errorf("%s has over %d values: split it, or name hosts with lists such as n[001-500]", name, maxNodes)
	}
	var documents []yaml.Node
	if err := yaml.Load(data, &documents, yaml.WithAllDocuments(), yaml.WithUniqueKeys(false)); err != nil {
		return nil, syntaxError(name, data, err)
	}
	documents = slices.DeleteFunc(documents, func(d yaml.Node) bool { return len(d.Content) == 0 || d.Content[0].ShortTag() == "!!null" })
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s is empty: describe sites, pools or communities in it", name)
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("%s:%d: a second document begins here: remove the --- and join the two, or use two files", name, documents[1].Line)
	}
	f := &file{name: name, check: check.New(), decoder: decoder{lines: map[string]int{}}}
	f.decode(f.check, documents[0].Content[0], reflect.ValueOf(&f.federation).Elem())
	if f.nodes >= maxNodes {
		return nil, fmt.Errorf("%s has over %d values once its aliases are followed: split it", name, maxNodes)
	}
	if f.size > maxDecodedSize {
		return nil, fmt.Errorf("%s is too large once its aliases are followed: split it", name)
	}
	return f, nil
}

// likelyValues counts the entries of lists and mappings by their punctuation, also where that is only text.
// The parser builds its whole tree before anything can be counted, at some hundred bytes for each value.
func likelyValues(data []byte) (n int) {
	// counted is set from a comma or a bracket to the colon of the same entry.
	counted := false
	for i, b := range data {
		switch b {
		case ',', '[', '{':
			n, counted = n+1, true
		case ':', '?':
			if !counted {
				n++
			}
			counted = false
		case '"', '\'', '&', '*', '!':
			// With no punctuation before them these are a mistake, which the parser finds only at the end of the line.
			if i > 1 && data[i-1] == ' ' && !strings.ContainsRune(",[{:-", rune(data[i-2])) {
				n++
			}
		case '-':
			if i+1 < len(data) && (data[i+1] <= ' ' || data[i+1] >= utf8.RuneSelf) {
				n++
			}
		}
	}
	return n
}

func syntaxError(name string, data []byte, err error) error {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", name, err)
	case syntax.Stage == yaml.ReaderStage:
		return fmt.Errorf("%s: %s: save the file as plain text in UTF-8", name, syntax.Message)
	}
	line, fix := syntaxFix(strings.Split(string(data), "\n"), max(1, syntax.Mark.Line))
	return fmt.Errorf("%s:%d: %s: %s", name, line, syntax.Message, fix)
}

// syntaxFix looks for what pasting leaves behind, on the line that the parser
// stopped at and on the one before, where such a fault often lies unseen.
func syntaxFix(lines []string, stopped int) (line int, fix string) {
	for line := min(stopped, len(lines)); line >= max(1, stopped-1); line-- {
		switch text := lines[line-1]; {
		case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
			return line, "indent with spaces, not tabs"
		case strings.Contains(text, "\u00a0"):
			return line, "this line has a non-breaking space: type an ordinary one"
		case strings.HasPrefix(text, "```"):
			return line, "remove the ``` lines, which belong to Markdown"
		}
	}
	return stopped, `line up the keys of each entry, and put quotes round a value that has ": " or, between braces or brackets, a host list`
}

// has reports whether the file gives a key, even with no value.
func (f *file) has(path string) bool { return f.lines[path] != 0 }

// err lists what is wrong, in the order of the file, as "FILE:LINE: KEY: the fix".
func (f *file) err() error {
	err := f.list(check.RootCauses(*f.check.Problems))
	if f.check.Full() {
		return errors.Join(err, fmt.Errorf("%s may have more faults: mend these first", f.name))
	}
	return err
}

func (f *file) list(problems models.Invalid) error {
	slices.SortStableFunc(problems, func(a, b models.FieldError) int { return cmp.Compare(f.line(a.Field), f.line(b.Field)) })
	errs := make([]error, len(problems))
	for i, problem := range problems {
		errs[i] = fmt.Errorf("%s:%d: %w", f.name, f.line(problem.Field), models.Invalid{problem})
	}
	return errors.Join(errs...)
}

func (f *file) describesSite(name string) bool {
	return slices.ContainsFunc(f.Sites, func(site siteEntry) bool { return strings.TrimSpace(site.Name) == name })
}
