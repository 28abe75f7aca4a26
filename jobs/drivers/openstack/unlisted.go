package openstack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// statusUnknown is all that Nova says of a server or a compute service whose cell does not answer.
const statusUnknown = "UNKNOWN"

const cellDown = "its cell of Nova does not answer"

// unlisted asks by ID for each server that was last seen and is not among those found.
// A list leaves out the servers of a cell that is down without a word, so only this can tell that one is gone.
func (c *cloud) unlisted(ctx context.Context, work site.Work, found serverList) (more serverList, err error) {
	for _, last := range work.LastSeen {
		listed := slices.ContainsFunc(found, func(s *server) bool { return s.ID == last.ServerID })
		if listed || last.ServerID == "" || last.Name != c.slotName(work.UID, work.Part, last.Rank) {
			continue
		}
		s, err := c.serverSeenAs(ctx, work, last)
		if err != nil {
			return nil, err
		}
		if s != nil {
			more = append(more, s)
		}
	}
	return more, nil
}

// serverSeenAs gives nil for one that is gone.
func (c *cloud) serverSeenAs(ctx context.Context, work site.Work, last models.Machine) (*server, error) {
	s, err := servers.Get(ctx, c.nova, last.ServerID).Extract()
	switch {
	case gophercloud.ResponseCodeIs(err, http.StatusNotFound):
		return nil, nil
	case err != nil:
		return nil, failed("read server "+last.Name, err)
	case strings.HasSuffix(s.Status, "DELETED"):
		return nil, nil
	case s.Status == statusUnknown && s.Metadata == nil:
		s.Name, s.Host = last.Name, last.Host
		return &server{Server: *s, made: site.Made{UID: work.UID, Part: work.Part, Rank: last.Rank}, last: &last}, nil
	}
	return c.own(*s), nil
}
