package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/berth-portal/berth/handlers/api/wire"
)

// readWorkflow leaves the fields to the portal, which names any that it does not know.
func (s *session) readWorkflow(file string) (map[string]any, error) {
	text, err := readText("the file", file)
	if err != nil {
		return nil, err
	}
	var document, next yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err = decoder.Decode(&document); err == nil {
		// Only decoding finds a key that is there twice, and an alias that holds itself.
		err = document.Decode(new(map[string]any))
	}
	if err != nil || document.Content[0].Kind != yaml.MappingNode {
		return nil, fail(exitInvalid, "%s is no workflow in YAML or JSON: %v", file, cmp.Or(err, errors.New("it has no keys")))
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].ShortTag() != "!!null") {
		return nil, fail(exitInvalid, "%s has more than one document: give each workflow a file of its own", file)
	}
	return s.mappingOf(document.Content[0], reflect.TypeFor[wire.WorkflowRequest]())
}

// valueOf reads a node as its field's type has it. YAML's own guesses would make a date of a name, 8 of 010, and UTC of a local time.
func (s *session) valueOf(node *yaml.Node, as reflect.Type) (any, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if as.Kind() == reflect.Pointer {
		as = as.Elem()
	}
	switch {
	case node.Kind == yaml.MappingNode:
		return s.mappingOf(node, as)
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if list[i], err = s.valueOf(item, typeIn(as, "")); err != nil {
				return nil, err
			}
		}
		return list, nil
	case as == reflect.TypeFor[time.Time]():
		return s.readTime(fmt.Sprint("line ", node.Line), node.Value, s.now)
	case as.Kind() == reflect.String && node.ShortTag() != "!!null":
		return node.Value, nil
	}
	if number, err := strconv.Atoi(node.Value); err == nil {
		return number, nil
	}
	var value any
	err := node.Decode(&value)
	return value, err
}

func (s *session) mappingOf(node *yaml.Node, as reflect.Type) (fields map[string]any, err error) {
	var nodes map[string]yaml.Node // Decoding follows merge keys.
	if err := node.Decode(&nodes); err != nil {
		return nil, fail(exitInvalid, "line %d: %v", node.Line, err)
	}
	fields = map[string]any{}
	for key, value := range nodes {
		if fields[key], err = s.valueOf(&value, typeIn(as, key)); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// typeIn is that of a list's items, a map's values, or a struct's field with some name in JSON.
func typeIn(outer reflect.Type, key string) reflect.Type {
	switch outer.Kind() {
	case reflect.Slice, reflect.Map:
		return outer.Elem()
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(outer) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key {
				return field.Type
			}
		}
	}
	return reflect.TypeFor[any]()
}
