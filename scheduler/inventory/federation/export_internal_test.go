package federation

import "reflect"

// AllKeys lists every key of the file.
func AllKeys() []string { return allKeys(reflect.TypeFor[federation]()) }
