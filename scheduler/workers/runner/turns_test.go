package runner

import (
	"slices"
	"testing"
	"testing/synctest"

	"github.com/berth-portal/berth/models"
)

func TestOnePersonsChangeIsInTheNextBatchWhateverAnotherHasWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b batcher[models.ID]
		var batches [][]models.ID
		held := make(chan struct{})
		ask := func(person models.ID) {
			b.do(person, person, func() { <-held }, func(people []models.ID) { batches = append(batches, people) })
		}
		for range 3 * maxBatch {
			go ask(1)
		}
		synctest.Wait()
		go ask(2)
		synctest.Wait()
		close(held)
		synctest.Wait()
		if len(batches) != 4 || len(batches[0]) != maxBatch || !slices.Contains(batches[0], 2) {
			t.Errorf("the batches were %v", batches)
		}
	})
}

func TestAtASlowSiteOnePersonLeavesRoomAndPeopleTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, entered, answer := newGate(), make(chan models.ID, 1000), make(chan struct{})
		arrive := func(person models.ID, visits int) {
			for range visits {
				go func() {
					g.enter(person)
					entered <- person
					<-answer
					g.leave(person)
				}()
			}
			synctest.Wait()
		}
		admitted := func() (people []models.ID) {
			for synctest.Wait(); len(entered) > 0; {
				people = append(people, <-entered)
			}
			return people
		}
		arrive(1, 200)
		if got := admitted(); len(got) != visitsPerPerson {
			t.Errorf("one person had %d visits at the site", len(got))
		}
		arrive(2, 200)
		if got := admitted(); len(got) != visitsPerSite-visitsPerPerson {
			t.Errorf("the next person had %d", len(got))
		}
		arrive(3, 1)
		for range 3 {
			answer <- struct{}{}
		}
		next := admitted()
		if len(next) != 3 || !slices.Contains(next, 3) {
			t.Errorf("the next three were %v", next)
		}
		close(answer)
		if rest := admitted(); visitsPerSite+len(next)+len(rest) != 401 {
			t.Errorf("only %d more were admitted", len(rest))
		}
	})
}
