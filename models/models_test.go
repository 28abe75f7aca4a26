package models

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestHostSetsAgreeWithLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.SliceOf(rapid.Map(rapid.IntRange(1, 24), func(n int) ID { return ID(n) }))
		a, b := ids.Draw(t, "a"), ids.Draw(t, "b")
		inB := func(id ID) bool { return slices.Contains(b, id) }
		both := slices.DeleteFunc(slices.Clone(a), func(id ID) bool { return !inB(id) })
		setA, setB := HostsOf(a...), HostsOf(b...)

		var stored HostSet
		text, _ := setA.MarshalText()
		if err := stored.UnmarshalText(text); err != nil {
			t.Fatal(err)
		}
		if setA.Meets(setB) != (len(both) > 0) || setA.Shared(setB) != HostsOf(both...).Len() {
			t.Fatalf("%v and %v have %v in common", setA, setB, both)
		}
		sorted := slices.Compact(slices.Sorted(slices.Values(a)))
		for what, c := range map[string]struct {
			got  HostSet
			want []ID
		}{
			"union":        {setA.Union(setB), slices.Concat(a, b)},
			"intersection": {setA.Intersect(setB), both},
			"difference":   {setA.Without(setB), slices.DeleteFunc(slices.Clone(a), inB)},
			"first three":  {setA.First(3), sorted[:min(3, len(sorted))]},
			"stored":       {stored, a},
		} {
			if !slices.Equal(c.got, HostsOf(c.want...)) {
				t.Errorf("%s: got %v, want %v", what, c.got, c.want)
			}
		}
		if !slices.Equal(slices.Collect(setA.All()), sorted) || setA.Shared(setB) != HostsOf(both...).Len() {
			t.Errorf("%v does not list or count as %v", setA, sorted)
		}
	})
}

func TestSizesAreReadOnlyWhereTheyAreUnambiguous(t *testing.T) {
	for text, want := range map[string]string{
		"16GiB": "16GiB", " 1.5 tib ": "1536GiB", "16000MiB": "16000MiB", "500GB": "500GB",
		"16": "", "16G": "", "1,5GiB": "", "-1GiB": "", "99999999PiB": "",
	} {
		if size, err := ParseBytes(text); (err != nil) != (want == "") || err == nil && size.String() != want {
			t.Errorf("%q: got %v, %v", text, size, err)
		}
	}
}

func TestCreditsAreExactAndBounded(t *testing.T) {
	for text, want := range map[string]string{
		"0.1": "0.1", "0.0000005": "0.000001", "1000000000000": "1000000000000",
		"1000000000001": "", "1e999999999": "", "-1": "", "1,000": "",
	} {
		if credits, err := ParseCredits(text); (err != nil) != (want == "") || err == nil && credits.String() != want {
			t.Errorf("%q: got %v, %v", text, credits, err)
		}
	}
}

func TestLengthsReadBackAsTheyAreWritten(t *testing.T) {
	for _, text := range []string{"1s", "2h", "1h30m", "8784h1s"} {
		if length, err := ParseSeconds(text); err != nil || length.String() != text {
			t.Errorf("%q: got %v, %v", text, length, err)
		}
	}
	if _, err := ParseSeconds("1500ms"); err == nil {
		t.Error("part of a second was accepted")
	}
}

func TestWhatIsNoHostSetIsRefused(t *testing.T) {
	for _, text := range []string{",", "1,", ",1", "1-", "-1", "1-2-3", "3-2", "2,1", "1x", "1 ,2", "2147483648", "99999999999999999999999"} {
		if set := new(HostSet); set.Scan(text) == nil {
			t.Errorf("%q was read as %v", text, *set)
		}
	}
}
