package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
)

const (
	// askAgainAfter keeps someone who was declined from pestering a community's admins.
	askAgainAfter = 7 * models.Day
	// keepJoining is how long requests, and links that have expired, are kept.
	keepJoining = models.MaxJoinLinkAge
)

func checkMessage(field, text string) error {
	if !models.IsText(text) || utf8.RuneCountInString(text) > models.MaxJoinMessage {
		return models.InvalidField(field, "use text of at most %d characters", models.MaxJoinMessage)
	}
	return nil
}

// OwnRequests lists the actor's requests to join.
func (s *Service) OwnRequests(ctx context.Context, actor models.Actor) ([]models.JoinRequest, error) {
	if err := signedIn(actor); err != nil {
		return nil, err
	}
	return s.store.JoinRequestsOf(ctx, actor.ID)
}

// AskToJoin tells a community's admins that the actor would like to be a member. Asking again tells nobody again.
func (s *Service) AskToJoin(ctx context.Context, actor models.Actor, name, message string) error {
	community, err := s.community(ctx, actor, name, func(models.ID) bool { return actor.ID != 0 })
	if err != nil {
		return err
	}
	if err := community.RefuseIfRetired(); err != nil {
		return err
	}
	if actor.BelongsTo(community.ID) {
		return models.Conflictf("you are in %s already", community.Name)
	}
	message = strings.TrimSpace(message)
	if err := checkMessage("message", message); err != nil {
		return err
	}
	return s.write(ctx, func(tx *store.Store) error {
		own, err := tx.JoinRequestsOf(ctx, actor.ID)
		own = slices.DeleteFunc(own, func(r models.JoinRequest) bool { return r.Declined && r.AskedAt.Add(askAgainAfter) <= s.now() })
		switch last := models.Find(own, func(r *models.JoinRequest) bool { return r.CommunityID == community.ID }); {
		case err != nil, last != nil && !last.Declined:
			return err
		case last != nil:
			return models.Conflictf("%s has lately declined or removed you; you can ask again from %s", community.Name, last.AskedAt.Add(askAgainAfter))
		case len(own) >= models.MaxJoinRequests:
			return models.Conflictf("you have asked %d communities, which is the most; wait for their answers", len(own))
		}
		if err := tx.PutJoinRequest(ctx, models.JoinRequest{CommunityID: community.ID, PersonID: actor.ID, Message: message, AskedAt: s.now()}); err != nil {
			return err
		}
		who := fmt.Sprintf("%s (%s)", actor.Label(), cmp.Or(actor.Email, "no verified address"))
		return tx.NotifyHolders(ctx, models.Notice{
			At: s.now(), Kind: models.NoticeJoining, Subject: "Request to join " + community.Name, Link: "/communities/" + community.Name + "/joining",
			Text: strings.TrimSpace(who + " asks to join " + community.Name + ".\n" + message),
		}, models.Scope{Role: models.RoleAdmin, CommunityID: community.ID})
	})
}

// AnswerRequest makes whoever asked a member, or declines with a reason. They are told either way.
func (s *Service) AnswerRequest(ctx context.Context, actor models.Actor, name string, person models.ID, admit bool, reason string) error {
	community, err := s.community(ctx, actor, name, actor.Administers)
	if err != nil {
		return err
	}
	if err := checkMessage("reason", reason); err != nil {
		return err
	}
	return s.write(ctx, func(tx *store.Store) error {
		open, err := tx.JoinRequestsTo(ctx, community.ID)
		if err != nil {
			return err
		}
		request := models.Find(open, func(r *models.JoinRequest) bool { return r.PersonID == person })
		if request == nil {
			return models.Conflict("that request has been answered already; the list of members shows how")
		}
		notice := models.Notice{At: s.now(), Kind: models.NoticeMembership, Subject: "Membership: " + community.Name, Link: "/communities"}
		did := "Declined"
		if admit {
			did, notice.Text, notice.Link = "Accepted", actor.Label()+" has made you a member, so you can book for "+community.Name+".", "/"
			err = s.accept(ctx, tx, request)
		} else {
			request.Declined, request.AskedAt, notice.Text = true, s.now(), strings.TrimSpace(actor.Label()+" has declined your request to join.\n"+reason)
			err = tx.PutJoinRequest(ctx, *request)
		}
		if err != nil {
			return err
		}
		if err := tx.Notify(ctx, notice, person); err != nil {
			return err
		}
		return s.logForCommunity(ctx, tx, community.ID, actor, "%s the request of %s to join %s", did, request.Person.Label(), community.Name)
	})
}

// accept leaves alone the role of someone who has come in by another way meanwhile.
func (s *Service) accept(ctx context.Context, tx *store.Store, request *models.JoinRequest) error {
	asker, err := tx.Actor(ctx, request.PersonID)
	if err != nil {
		return err
	}
	if asker.Present(s.now()).BelongsTo(request.CommunityID) {
		return tx.DeleteJoinRequest(ctx, request.CommunityID, request.PersonID)
	}
	return admitAnew(ctx, tx, request.CommunityID, request.PersonID)
}
