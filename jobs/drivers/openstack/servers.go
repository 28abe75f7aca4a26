package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// The keys of a server's metadata, which Nova stores in the request that creates it.
const (
	keyUID  = "berth_booking"
	keyPart = "berth_part"
	keyRank = "berth_rank"
	// keyHost is the host that was asked for. Nova names none until the server is on it.
	keyHost = "berth_host"
)

// server is one that Berth made.
type server struct {
	servers.Server
	made site.Made
	// last is how it was last seen. It is set only if its cell is down, so that Nova tells nothing of it.
	last *models.Machine
}

type serverList []*server

func (c *cloud) slotName(uid string, part, rank int) string {
	return fmt.Sprintf("%s-%s-%d-%d", c.mark, uid, part, rank)
}

func bookingTag(uid string) string { return "berth-booking-" + uid }

// own gives nil for a server that is not Berth's. Another project can copy the tags, but not be ours.
func (c *cloud) own(s servers.Server) *server {
	part, badPart := strconv.Atoi(s.Metadata[keyPart])
	rank, badRank := strconv.Atoi(s.Metadata[keyRank])
	if s.TenantID != c.project || s.Tags == nil || !slices.Contains(*s.Tags, c.mark) || badPart != nil || badRank != nil {
		return nil
	}
	return &server{Server: s, made: site.Made{UID: s.Metadata[keyUID], Part: part, Rank: rank, Host: s.Host, Name: s.Name}}
}

func (c *cloud) listServers(ctx context.Context, filter servers.ListOpts) ([]servers.Server, error) {
	list, err := all(ctx, servers.List(c.nova, filter), servers.ExtractServers)
	// A server that is being scheduled can come on two pages, and must not be taken for its own twin.
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s servers.Server) bool {
		again := seen[s.ID]
		seen[s.ID] = true
		return again || strings.HasSuffix(s.Status, "DELETED")
	}), failed("list servers", err)
}

// serversOf lists a part's servers, the oldest first, so that every process keeps the same one of two.
func (c *cloud) serversOf(ctx context.Context, uid string, part int) (serverList, error) {
	return c.serversNamed(ctx, uid, part, "")
}

func (c *cloud) serversNamed(ctx context.Context, uid string, part int, pattern string) (found serverList, err error) {
	list, err := c.listServers(ctx, servers.ListOpts{Name: pattern, Tags: c.mark + "," + bookingTag(uid)})
	for _, s := range list {
		if own := c.own(s); own != nil && own.made.Part == part {
			found = append(found, own)
		}
	}
	slices.SortFunc(found, func(a, b *server) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return found, err
}

// lacks asks for one slot's servers alone, since one that is being scheduled can also fall between two pages.
func (c *cloud) lacks(ctx context.Context, work site.Work, slot site.Slot) (bool, error) {
	found, err := c.serversNamed(ctx, work.UID, work.Part, "^"+c.slotName(work.UID, work.Part, slot.Rank)+"$")
	own, _ := found.in(slot)
	return own == nil && err == nil, err
}

// in gives a slot's server, if it has one. The surplus are others of its rank: those left on a
// host that the slot no longer has, or made twice because a worker died while Nova was answering.
func (list serverList) in(slot site.Slot) (own *server, surplus serverList) {
	for _, s := range list {
		switch host := s.host(); {
		case s.made.Rank != slot.Rank, s.deleting():
		case own == nil && (host == slot.Host.Name || slot.From != nil && host == slot.From.Name):
			own = s
		default:
			surplus = append(surplus, s)
		}
	}
	return own, surplus
}

// host is where the server is or, if it is nowhere, was meant to be.
func (s *server) host() string { return cmp.Or(s.Host, s.Metadata[keyHost]) }

func (s *server) deleting() bool { return s.TaskState == "deleting" }

func (c *cloud) deleteServers(ctx context.Context, list serverList) (err error) {
	for _, s := range list {
		// Asking again is what finishes a deletion whose host has died since.
		err = errors.Join(err, failed("delete server "+s.Name, unlessGone(servers.Delete(ctx, c.nova, s.ID).Err)))
	}
	return err
}
