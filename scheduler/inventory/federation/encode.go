package federation

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/berth-portal/berth/scheduler/inventory/check"
)

// write gives the file that reads as this one, under some lines of comment.
func (f *federation) write(comments []string) ([]byte, error) {
	var out bytes.Buffer
	for _, line := range comments {
		fmt.Fprintf(&out, "# %s\n", printable(line))
	}
	body, err := yaml.Dump(encode(reflect.ValueOf(*f)), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	out.Write(body)
	return out.Bytes(), err
}

// printable keeps what a cluster or a person has said from ending a comment.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// encode is the decoder's inverse. It leaves out the keys that are empty, but for a list that is tagged empty:"kept".
func encode(value reflect.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	switch value.Kind() {
	case reflect.String:
		return scalar(value.String())
	case reflect.Slice:
		node.Kind = yaml.SequenceNode
		for i := range value.Len() {
			node.Content = append(node.Content, encode(value.Index(i)))
		}
		// People come and go one by one, so each has a line.
		if words, ok := reflect.TypeAssert[[]string](value); ok && len(fmt.Sprint(words)) <= 80 && !strings.Contains(fmt.Sprint(words), "@") || value.Type() == reflect.TypeFor[check.Arguments]() {
			node.Style = yaml.FlowStyle
		}
	case reflect.Map:
		for _, key := range slices.SortedFunc(value.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			node.Content = append(node.Content, scalar(key.String()), encode(value.MapIndex(key)))
		}
	default:
		for _, field := range reflect.VisibleFields(value.Type()) {
			key, tagged := field.Tag.Lookup("yaml")
			if !tagged {
				continue
			}
			inner := value.FieldByIndex(field.Index)
			if encoded := encode(inner); encoded.Value != "" || encoded.Content != nil || field.Tag.Get("empty") == "kept" && !inner.IsNil() {
				node.Content = append(node.Content, scalar(key), encoded)
			}
		}
	}
	return node
}

// scalar is plain wherever the library allows, unless it would then be read as no value, or as a merge.
func scalar(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if slices.Contains([]string{"", "~", "null", "<<"}, strings.ToLower(text)) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
