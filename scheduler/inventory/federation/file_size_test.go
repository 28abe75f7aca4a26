package federation

import (
	"runtime"
	"strings"
	"testing"
)

func TestAHugeFileIsRefusedInLittleMemory(t *testing.T) {
	const size = 16_000_000
	filled := func(item string) string { return strings.Repeat(item, size/len(item)) }
	for name, text := range map[string]string{
		"a flow list":            "operators: [" + filled("a,") + "]",
		"a block list":           "operators:\n" + filled("- a\n"),
		"empty entries":          "sites:\n" + filled("-\n"),
		"a list with no commas":  filled(`"a" `),
		"a mapping":              "{" + filled("a,") + "}",
		"a million keys":         "{" + strings.Repeat("a,", 990_000) + "}",
		"aliases":                "operators: [&a a" + filled(",*a") + "]",
		"aliases of a long text": "operators: [&a " + strings.Repeat("a", 1_000_000) + strings.Repeat(",*a", 100_000) + "]",
		"aliases of many keys":   "pools: [&a {" + strings.Repeat("name: a,", 20_000) + "}" + strings.Repeat(",*a", 20_000) + "]",
		"many large entries":     "sites: [" + strings.Repeat("{},", 300_000) + "]",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readFile("f.yaml", strings.NewReader(text))
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "split it") || taken > 400<<20 {
			t.Errorf("%s: took %d MiB, and gave %.200v", name, taken>>20, err)
		}
	}
}
