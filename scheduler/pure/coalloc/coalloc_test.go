package coalloc

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

func at(sites ...int) (choices []Choice) {
	for _, site := range sites {
		choices = append(choices, Choice{Site: site})
	}
	return choices
}

// written is "size@site" for each share, with a bar between parts.
func written(placed [][]Share) string {
	var words []string
	for _, shares := range placed {
		for _, s := range shares {
			words = append(words, fmt.Sprintf("%d@%d", s.Size, s.Site))
		}
		words = append(words, "|")
	}
	return strings.TrimSuffix(strings.Join(words, " "), " |")
}

func TestPolicies(t *testing.T) {
	free, open := []int{6, 10, 8}, at(0, 1, 2)
	files := []Choice{{0, 0}, {1, 90}, {2, 30}}
	for name, c := range map[string]struct {
		policy models.CoAllocation
		parts  []Part
		want   string
	}{
		"worst fit spreads, largest first": {models.WorstFit, []Part{{3, false, open}, {5, false, open}}, "3@2 | 5@1"},
		"fewest sites packs":               {models.FewestSites, []Part{{3, false, open}, {5, false, open}}, "3@1 | 5@1"},
		"a split fills the roomiest":       {models.FewestSites, []Part{{20, true, open}}, "10@1 8@2 2@0"},
		"what fits whole is not split":     {models.FewestSites, []Part{{7, false, open}, {6, true, open}}, "7@1 | 6@2"},
		"a barred site is passed over":     {models.WorstFit, []Part{{4, false, at(0, 2)}}, "4@2"},
		"a named site is kept for it":      {models.WorstFit, []Part{{8, false, open}, {4, false, at(1)}}, "8@2 | 4@1"},
		"to the files":                     {models.CloseToFiles, []Part{{6, false, files}}, "6@0"},
		"else the shortest transfer":       {models.CloseToFiles, []Part{{7, false, files}}, "7@2"},
		"no files is worst fit":            {models.CloseToFiles, []Part{{2, false, open}}, "2@1"},
		"too wide for one site":            {models.WorstFit, []Part{{11, false, open}}, ""},
		"all or none":                      {models.WorstFit, []Part{{2, false, open}, {23, true, open}}, ""},
		"barred everywhere":                {models.WorstFit, []Part{{1, true, nil}}, ""},
	} {
		if got := written(Place(c.policy, c.parts, free)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPlacementIsWholeAndWithinWhatIsFree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		free := []int{r.IntN(9), r.IntN(9), r.IntN(9), r.IntN(9)}
		parts := make([]Part, 1+r.IntN(3))
		for i := range parts {
			parts[i] = Part{1 + r.IntN(8), r.IntN(2) == 0, at(r.Perm(4)[:1+r.IntN(4)]...)}
		}
		placed := Place(models.CoAllocations()[r.IntN(3)], parts, free)
		if len(parts) == 1 {
			only := parts[0]
			sum, most := 0, 0
			for _, c := range only.Choices {
				sum, most = sum+free[c.Site], max(most, free[c.Site])
			}
			if fits := most >= only.Size || only.Splittable && sum >= only.Size; fits != (placed != nil) {
				t.Fatalf("%v in %v: got %q", only, free, written(placed))
			}
		}
		for i, shares := range placed {
			size := 0
			for _, s := range shares {
				size, free[s.Site] = size+s.Size, free[s.Site]-s.Size
				if free[s.Site] < 0 || !slices.Contains(parts[i].Choices, s.Choice) {
					t.Fatalf("%v: %q uses what it may not", parts, written(placed))
				}
			}
			if size != parts[i].Size || len(shares) > 1 && !parts[i].Splittable {
				t.Fatalf("%v: %q is not whole", parts, written(placed))
			}
		}
	}
}
