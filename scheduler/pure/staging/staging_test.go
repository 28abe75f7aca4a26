package staging_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/pure/staging"
)

func key(host models.ID, digest string) models.CopyKey {
	return models.CopyKey{HostID: host, Digest: digest}
}

// world carries out decisions as the duty does, on four hosts and five images.
type world struct {
	staging.Site
	*rand.Rand
}

func sizeOf(digest string) models.Bytes { return 1 + models.Bytes(digest[0]-'a')%3 }

func generate(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
	w.Site = staging.Site{
		Now: 100, Settings: models.ImageSettings{AtOnce: 1 + w.IntN(3), Cache: models.Bytes(2 + w.IntN(6))},
		InUse: map[models.CopyKey]bool{}, Catalogued: map[string]bool{"a": true, "b": true, "c": true, "d": true},
	}
	for host := range models.ID(4) {
		for _, digest := range []string{"a", "b", "c", "d", "e"} {
			k := key(host+1, digest)
			if state := []models.CopyState{models.CopyHeld, models.CopyHeld, models.CopySending, "", "", ""}[w.IntN(6)]; state != "" {
				w.Copies = append(w.Copies, models.ImageCopy{CopyKey: k, State: state, Size: sizeOf(digest), UsedAt: models.Time(w.IntN(50)), Pinned: state.There() && w.IntN(8) == 0})
				w.InUse[k] = state.There() && w.IntN(8) == 0
			}
			if seed%2 == 1 && w.IntN(3) == 0 {
				w.Likely = append(w.Likely, staging.Want{CopyKey: k, Size: sizeOf(digest), Kept: models.Forever, Deadline: models.Forever})
			}
			for w.Catalogued[digest] && w.IntN(3) == 0 {
				kept := models.Time(95 + w.IntN(20))
				w.Wants = append(w.Wants, staging.Want{CopyKey: k, Size: sizeOf(digest), Kept: kept, Deadline: kept + models.Time(1+w.IntN(20))})
			}
		}
	}
	return w
}

func (w *world) copy(k models.CopyKey) *models.ImageCopy {
	i := slices.IndexFunc(w.Copies, func(c models.ImageCopy) bool { return c.CopyKey == k })
	if i < 0 {
		i, w.Copies = len(w.Copies), append(w.Copies, models.ImageCopy{CopyKey: k, Size: sizeOf(k.Digest)})
	}
	return &w.Copies[i]
}

func (w *world) wanted(k models.CopyKey, by models.Time) bool {
	return slices.ContainsFunc(w.Wants, func(want staging.Want) bool { return want.CopyKey == k && want.Kept <= by })
}

func (w *world) carryOut(d staging.Decision) {
	for _, k := range d.Yield {
		w.copy(k).State = models.CopyWaiting
		w.Tasks = slices.DeleteFunc(w.Tasks, func(t staging.Task) bool { return t.CopyKey == k })
	}
	for _, k := range d.Evict {
		w.copy(k).State, w.copy(k).Failures = models.CopyRemoving, 0
	}
	for _, k := range d.Cleared {
		w.copy(k).Full = false
	}
	for _, sent := range d.Send {
		w.copy(sent.CopyKey).State, w.Tasks = models.CopySending, append(w.Tasks, staging.Task{CopyKey: sent.CopyKey})
	}
	for _, failure := range d.GiveUp {
		w.copy(failure.CopyKey).State = models.CopyFailed
		w.Wants = slices.DeleteFunc(w.Wants, func(want staging.Want) bool { return want.CopyKey == failure.CopyKey })
	}
	w.Tasks = append(w.Tasks, d.Remove...)
}

// endATask lets one transfer in four fail, half of those on a full disk.
func (w *world) endATask() {
	i := w.IntN(len(w.Tasks))
	task, c := w.Tasks[i], w.copy(w.Tasks[i].CopyKey)
	w.Tasks = slices.Delete(w.Tasks, i, i+1)
	switch {
	case task.Removes:
		w.Copies = slices.DeleteFunc(w.Copies, func(c models.ImageCopy) bool { return c.CopyKey == task.CopyKey })
	case w.IntN(4) == 0:
		c.State, c.Failures, c.Full, c.RetryAt = models.CopyWaiting, c.Failures+1, w.IntN(2) == 0, w.Now+2
	default:
		c.State = models.CopyHeld
	}
}

// breach names the rule that a decision breaks, if it breaks one, and carries it out.
func (w *world) breach(d staging.Decision) string {
	for _, k := range d.Evict {
		if c := w.copy(k); w.wanted(k, models.Forever) || w.InUse[k] || c.Pinned && w.Catalogued[k.Digest] {
			return "it evicts what is needed or pinned"
		}
	}
	for _, sent := range d.Send {
		if w.copy(sent.CopyKey).State.There() || slices.ContainsFunc(w.Tasks, func(t staging.Task) bool { return t.CopyKey == sent.CopyKey || t.Last && t.Digest == sent.Digest }) {
			return "it sends what is there, is under way, or is leaving the site"
		}
	}
	w.carryOut(d)
	lacks := slices.ContainsFunc(w.Wants, func(want staging.Want) bool {
		return !slices.ContainsFunc(w.Copies, func(c models.ImageCopy) bool { return c.CopyKey == want.CopyKey && c.State.There() })
	})
	if lacks && slices.ContainsFunc(w.Tasks, func(t staging.Task) bool { return !t.Removes && !w.wanted(t.CopyKey, models.Forever) }) {
		return "a guess has the link while a booking lacks its image"
	}
	for _, sent := range d.Send {
		var used models.Bytes
		for _, c := range w.Copies {
			if c.HostID == sent.HostID && c.State != models.CopyWaiting && c.State != models.CopyFailed {
				used += c.Size
			}
		}
		if used > w.Settings.Cache {
			return "it overfills a cache"
		}
	}
	transfers := map[bool]int{}
	for _, task := range w.Tasks {
		if !task.Removes {
			transfers[w.wanted(task.CopyKey, w.Now)]++
		}
	}
	if transfers[true]+transfers[false] > w.Settings.AtOnce || transfers[true] > 0 && transfers[false] > 0 {
		return fmt.Sprintf("%d due transfers run with %d early ones", transfers[true], transfers[false])
	}
	return ""
}

func TestEveryWantIsMetOrGivenUpWithinTheRules(t *testing.T) {
	for seed := range uint64(500) {
		w := generate(seed)
		for round := 0; w.Now != models.Forever; round++ {
			d := staging.Decide(w.Site)
			slices.Reverse(w.Copies)
			slices.Reverse(w.Wants)
			slices.Reverse(w.Tasks)
			if again := staging.Decide(w.Site); !reflect.DeepEqual(d, again) {
				t.Fatalf("seed %d: the order matters: %+v, then %+v", seed, d, again)
			}
			if breach := w.breach(d); breach != "" || round > 1000 {
				t.Fatalf("seed %d, round %d: %s: %+v", seed, round, breach, d)
			}
			// A booking comes while the link is a guess's. Guesses that keep failing would go on for ever.
			late := key(models.ID(1+w.IntN(4)), "a")
			if d.Guessed && w.IntN(2) == 0 {
				w.Wants = append(w.Wants, staging.Want{CopyKey: late, Size: sizeOf("a"), Kept: w.Now, Deadline: w.Now + 1})
			}
			if round == 200 {
				w.Likely = nil
			}
			switch {
			case !d.Idle():
			case len(w.Tasks) > 0:
				w.endATask()
				w.Now += models.Time(w.IntN(2))
			default:
				w.Now = d.Next
			}
		}
		for _, want := range w.Wants {
			if c := w.copy(want.CopyKey); !c.State.There() {
				t.Fatalf("seed %d: %+v is left %s", seed, want, c.State)
			}
		}
		for _, c := range w.Copies {
			if !c.State.There() || !w.Catalogued[c.Digest] && !w.InUse[c.CopyKey] {
				t.Fatalf("seed %d: %+v is left over", seed, c)
			}
		}
	}
}

func TestTheOrderIsKeptTimeThenDeadline(t *testing.T) {
	wants := []staging.Want{
		{CopyKey: key(1, "a"), Kept: models.Forever, Deadline: models.Forever},
		{CopyKey: key(2, "a"), Kept: 300, Deadline: 310},
		{CopyKey: key(3, "a"), Kept: 200, Deadline: 210},
		{CopyKey: key(4, "a"), Kept: 90, Deadline: 400},
		{CopyKey: key(5, "a"), Kept: 100, Deadline: 350},
	}
	for ; len(wants) > 0; wants = wants[:len(wants)-1] {
		if d := staging.Decide(staging.Site{Now: 100, Settings: models.ImageSettings{AtOnce: 1}, Wants: wants}); !slices.Equal(d.Send, wants[len(wants)-1:]) {
			t.Errorf("of %v it sends %v", wants, d.Send)
		}
	}
}

func TestNoMoreThanEnoughOfTheLeastRecentlyUsedIsEvicted(t *testing.T) {
	site := staging.Site{Settings: models.ImageSettings{AtOnce: 1, Cache: 4}, Wants: []staging.Want{{CopyKey: key(1, "new"), Size: 2}}, Catalogued: map[string]bool{}}
	for digest, usedAt := range map[string]models.Time{"a": 4, "b": 1, "c": 3, "d": 2} {
		site.Copies = append(site.Copies, models.ImageCopy{CopyKey: key(1, digest), State: models.CopyHeld, Size: 1, UsedAt: usedAt, Pinned: digest == "b"})
		site.Catalogued[digest] = true
	}
	if d := staging.Decide(site); !slices.Equal(d.Evict, []models.CopyKey{key(1, "d"), key(1, "c")}) || d.Send != nil {
		t.Errorf("got %+v", d)
	}
}

func TestARelayIsOneTransferToAnyNumberOfHosts(t *testing.T) {
	s := staging.Site{Settings: models.ImageSettings{AtOnce: 1, Cache: 9, Relay: []string{"ssh"}}, Catalogued: map[string]bool{"a": true, "b": true}}
	for host := range models.ID(models.MaxRelayed + 5) {
		s.Wants = append(s.Wants, staging.Want{CopyKey: key(host+1, "a"), Size: 1, Deadline: 1}, staging.Want{CopyKey: key(host+1, "b"), Size: 1, Deadline: 2})
	}
	s.Tasks = []staging.Task{{CopyKey: key(1, "a")}}
	send := staging.Decide(s).Send
	if len(send) != models.MaxRelayed-1 || slices.ContainsFunc(send, func(w staging.Want) bool { return w.Digest != "a" }) {
		t.Errorf("%d are sent: %v", len(send), send)
	}
	at := models.Site{Settings: models.SiteSettings{Images: s.Settings}, LearnedRate: 10}
	if one, many := at.TimeToSend(1000, 1), at.TimeToSend(1000, 35); one != 102 || many != 108 {
		t.Errorf("one host takes %d s, and 35 take %d s", one, many)
	}
}
