package federation

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func allKeys(spec reflect.Type) (keys []string) {
	switch spec.Kind() {
	case reflect.Slice, reflect.Map:
		return allKeys(spec.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(spec) {
			if key, tagged := field.Tag.Lookup("yaml"); tagged {
				keys = append(append(keys, key), allKeys(field.Type)...)
			}
		}
	default:
	}
	return keys
}

func TestTheManualListsTheFilesKeysAndNoOthers(t *testing.T) {
	page, err := os.ReadFile("../../../docs/operators/federation-file.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for line := range strings.Lines(string(page)) {
		if cells := strings.Split(line, "|"); len(cells) > 2 && strings.HasPrefix(strings.TrimLeft(cells[1], " *"), "`") {
			listed = append(listed, regexp.MustCompile(`[a-z_0-9]+`).FindAllString(cells[1], -1)...)
		}
	}
	keys := allKeys(reflect.TypeFor[federation]())
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(keys, listed)))) {
		if inFile, inManual := slices.Contains(keys, key), slices.Contains(listed, key); inFile != inManual {
			t.Errorf("%s: the file has it: %t; the manual has it: %t", key, inFile, inManual)
		}
	}
}
