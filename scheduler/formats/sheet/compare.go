package sheet

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
)

// Over gives stored cells with a file's laid over them, so that a column which the file lacks keeps its value.
func (c Cells) Over(stored Cells) Cells {
	merged := Cells{}
	maps.Copy(merged, stored)
	maps.Copy(merged, c)
	return merged
}

// Differences words how a row changes, such as "cores from 16 to 32", or gives "".
func Differences(columns []Column, before, after Cells) string {
	var words []string
	for _, column := range columns {
		if from, to := before[column.Name], after[column.Name]; from == "" && to != "" {
			words = append(words, column.Name+" "+to)
		} else if from != to {
			words = append(words, fmt.Sprintf("%s from %s to %s", column.Name, from, cmp.Or(to, "none")))
		}
	}
	return strings.Join(words, ", ")
}
