package access_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
)

func (w world) newcomer(name string) models.Actor {
	actor, _ := w.signIn(identity(name, name+"@example.org"))
	return actor
}

func (w world) link(most int) *models.JoinLink {
	return must.Get(w.MakeLink(w.t.Context(), w.Actor("lead@example.org"), "physics", w.Calendar.Now().Add(models.Day), most))
}

func TestALinkLetsInNoMoreThanItsLimit(t *testing.T) {
	w := newWorld(t)
	link := w.link(3)
	must.Get(w.Join(t.Context(), w.Actor("lead@example.org"), link.Secret))
	w.hasRoles(w.Actor("lead@example.org"), "admin physics")

	var joining sync.WaitGroup
	var joined atomic.Int32
	for n := range 8 {
		student := w.newcomer(fmt.Sprint("student", n))
		joining.Go(func() {
			if _, err := w.Join(t.Context(), student, link.Secret); err != nil {
				w.conflict(err, "ask lead@example.org for a new one")
				return
			}
			joined.Add(1)
			w.hasRoles(w.Actor(student.Email), "member physics")
		})
	}
	joining.Wait()
	if joined.Load() != 3 {
		t.Errorf("%d have joined", joined.Load())
	}
}

func TestALinkThatHasExpiredOrWasWithdrawnSaysWhatToDo(t *testing.T) {
	w := newWorld(t)
	expiring, withdrawn, lead := w.link(5), w.link(5), w.Actor("lead@example.org")
	w.is(w.WithdrawLink(t.Context(), w.Actor("member@example.org"), "physics", withdrawn.ID), models.ErrForbidden)
	must.OK(t, w.WithdrawLink(t.Context(), lead, "physics", withdrawn.ID))
	_, err := w.Join(t.Context(), w.newcomer("late"), withdrawn.Secret)
	w.conflict(err, "has been withdrawn")
	w.Clock.Advance(models.Day.Duration())
	_, err = w.Join(t.Context(), w.newcomer("late"), expiring.Secret)
	w.conflict(err, "expired at")
	w.hasRoles(w.Actor("late@example.org"))

	_, err = w.MakeLink(t.Context(), lead, "physics", w.Calendar.Now(), 0)
	w.invalid(err, "expires")
	w.invalid(err, "most")
}

func TestAdminsAnswerARequestToJoinOnce(t *testing.T) {
	w := newWorld(t)
	lead, welcome, unwelcome := w.Actor("lead@example.org"), w.newcomer("welcome"), w.newcomer("unwelcome")
	for _, asker := range []models.Actor{welcome, welcome, unwelcome} {
		must.OK(t, w.AskToJoin(t.Context(), asker, "physics", "I am new in the lab"))
	}
	if _, requests, err := w.Joining(t.Context(), lead, "physics"); err != nil || len(requests) != 2 {
		t.Fatal(requests, err)
	}
	w.is(w.AnswerRequest(t.Context(), welcome, "physics", welcome.ID, true, ""), models.ErrForbidden)
	must.OK(t, w.AnswerRequest(t.Context(), lead, "physics", welcome.ID, true, ""))
	w.hasRoles(w.Actor(welcome.Email), "member physics")
	w.conflict(w.AnswerRequest(t.Context(), lead, "physics", welcome.ID, false, ""), "answered already")

	must.OK(t, w.AnswerRequest(t.Context(), lead, "physics", unwelcome.ID, false, "Staff only"))
	w.hasRoles(w.Actor(unwelcome.Email))
	w.conflict(w.AskToJoin(t.Context(), unwelcome, "physics", ""), "you can ask again from")
	w.Clock.Advance((7 * models.Day).Duration())
	must.OK(t, w.AskToJoin(t.Context(), unwelcome, "physics", ""))
}

func TestALinkLetsNobodyBackInWhomAnAdminHasSinceShutOut(t *testing.T) {
	w := newWorld(t)
	link, lead, removed, ended := w.link(5), w.Actor("lead@example.org"), w.newcomer("removed"), w.newcomer("ended")
	must.Get(w.Join(t.Context(), removed, link.Secret))
	must.Get(w.Join(t.Context(), ended, link.Secret))
	must.OK(t, w.RemoveMember(t.Context(), lead, "physics", removed.ID))
	must.OK(t, w.Store.SetMembershipEnd(t.Context(), link.CommunityID, ended.ID, w.Calendar.Now().Add(models.Minute)))
	w.Clock.Advance(models.Hour.Duration())
	for _, former := range []models.Actor{removed, ended} {
		_, err := w.Join(t.Context(), former, link.Secret)
		w.conflict(err, "since this link was made")
		must.Get(w.Join(t.Context(), former, w.link(1).Secret))
		w.hasRoles(w.Actor(former.Email), "member physics")
	}
}
