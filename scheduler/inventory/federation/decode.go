package federation

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/berth-portal/berth/scheduler/inventory/check"
)

const (
	// maxNodes and maxDecodedSize bound the work that aliases can ask for, by their number and by their length.
	maxNodes       = 500_000
	maxDecodedSize = 128 << 20
	// maxLikelyValues leaves room for punctuation in texts and comments.
	maxLikelyValues = maxNodes + 50_000
	// keySize is about what a key takes beside its text.
	keySize = 64
)

// decoder fills the specs, whose leaves are all text, from a YAML tree. Unlike
// the library's decoder it keeps the line of every field, for the checks that
// follow, and words its complaints in the file's terms and not in Go's.
type decoder struct {
	lines map[string]int // by path
	nodes int
	size  int // in bytes
}

func (d *decoder) tooLarge() bool { return d.nodes >= maxNodes || d.size > maxDecodedSize }

// visit follows an alias. It gives nil for an empty value, and once the file has proved too large.
func (d *decoder) visit(node *yaml.Node) *yaml.Node {
	d.nodes++
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.size += len(node.Value)
	if d.tooLarge() || node.ShortTag() == "!!null" {
		return nil
	}
	return node
}

func (d *decoder) decode(c check.Checker, node *yaml.Node, into reflect.Value) {
	node = d.visit(node)
	if node == nil {
		return
	}
	switch kind := into.Kind(); {
	case kind == reflect.Slice:
		d.list(c, node, into)
	case kind == reflect.String && node.Kind == yaml.ScalarNode:
		into.SetString(node.Value)
	case kind == reflect.String:
		c.Fail("write one value here, in quotes if it has brackets, braces or a colon")
	case node.Kind != yaml.MappingNode && kind == reflect.Map:
		c.Fail("write names with their values here, such as {solver: 2}")
	case node.Kind != yaml.MappingNode:
		c.Fail("write keys with their values here; the keys are %s", strings.Join(keysOf(into.Type()), ", "))
	default:
		d.mapping(c, node, into, map[string]bool{}, 0)
	}
}

func (d *decoder) list(c check.Checker, node *yaml.Node, into reflect.Value) {
	items := node.Content
	switch {
	case node.Kind == yaml.SequenceNode:
	case into.Type() == reflect.TypeFor[check.Arguments]():
		c.Fail(`write the program and each argument as a list, such as [sleep, "60"]`)
		return
	case node.Kind == yaml.ScalarNode && into.Type().Elem().Kind() == reflect.String:
		items = []*yaml.Node{node}
	default:
		c.Fail(`write a list here: begin each entry with "- "`)
		return
	}
	d.size += len(items) * int(into.Type().Elem().Size())
	if d.tooLarge() {
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		d.size += len(c.Path)
		if d.tooLarge() {
			return
		}
		d.lines[c.Item(i).Path] = item.Line
		d.decode(c.Item(i), item, into.Index(i))
	}
}

// mapping fills in the keys that are not yet set: its own first, then those that it merges with "<<".
func (d *decoder) mapping(c check.Checker, node *yaml.Node, into reflect.Value, set map[string]bool, depth int) {
	var merged []*yaml.Node
	own := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		field := c.In(key.Value)
		d.size += keySize + len(field.Path)
		switch {
		case d.tooLarge():
			return
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case own[key.Value]:
			field.Fail(`this key is given again on line %d: keep one, or begin a new entry with "- "`, key.Line)
		case !set[key.Value]:
			d.lines[field.Path] = key.Line
			d.field(field, key.Value, value, into)
		}
		own[key.Value], set[key.Value] = true, true
	}
	const maxDepth = 20
	for _, other := range merged {
		other = d.visit(other)
		if other == nil {
			continue
		}
		if other.Kind != yaml.MappingNode || depth == maxDepth {
			c.Fail("merge only another entry's keys with <<")
			return
		}
		d.mapping(c, other, into, set, depth+1)
	}
}

func (d *decoder) field(c check.Checker, key string, node *yaml.Node, into reflect.Value) {
	if into.Kind() == reflect.Map {
		value := reflect.New(into.Type().Elem()).Elem()
		d.decode(c, node, value)
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		into.SetMapIndex(reflect.ValueOf(key), value)
		return
	}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if name, tagged := field.Tag.Lookup("yaml"); tagged && name == key {
			d.decode(c, node, into.FieldByIndex(field.Index))
			return
		}
	}
	d.nodes++
	c.Fail("unknown key: check its spelling and indentation; the keys here are %s", strings.Join(keysOf(into.Type()), ", "))
}

func keysOf(spec reflect.Type) []string {
	var keys []string
	for _, field := range reflect.VisibleFields(spec) {
		if key, tagged := field.Tag.Lookup("yaml"); tagged {
			keys = append(keys, key)
		}
	}
	return keys
}

// line finds a field or, if it is missing, the entry that lacks it.
func (d *decoder) line(path string) int {
	for ; path != ""; path = check.ParentPath(path) {
		if line, found := d.lines[path]; found {
			return line
		}
	}
	return 1
}
