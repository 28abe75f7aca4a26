package relay

import (
	"slices"
	"sync"

	"github.com/berth-portal/berth/models"
)

// chain is the hosts of a site that are getting one image, or have just got it, in the order in which they pass it on.
type chain struct {
	sync.Mutex
	members []*member
	// pace is the most that the first in the chain has gained in a window.
	pace models.Bytes
	// doubted says that a first host has been set aside. If the next is slow too, it is the portal that is.
	doubted bool
	active  int
}

// member is one host. The chain's lock guards all but its peer.
type member struct {
	peer
	have models.Bytes
	// holder says that it had the image before the chain began.
	holder bool
	// began is the present window's, and heard says that it has reported in that.
	began window
	heard bool
	// aside is a host that passes nothing on, and takes from the chain's end.
	aside bool
	// silent is one that passes nothing on until it is heard to gain again. All are, when it is the worker's own link that fails.
	silent bool
	// verified and left say that it is done, well or not. spoiled says that it has had a damaged copy.
	verified, left, spoiled bool
	// sources are the hosts from which its present copy came.
	sources []*member
}

// chains are by site and digest. One worker at a time stages a site, so a process knows all of a chain.
var chains = struct {
	sync.Mutex
	of map[string]*chain
}{of: map[string]*chain{}}

// join puts a transfer's host at the end of its chain. A new chain begins with a host that holds the image, if one does.
func join(t *Transfer) (c *chain, m *member, leave func(verified bool)) {
	key := t.Site.Mark + "/" + t.Version.Digest
	chains.Lock()
	defer chains.Unlock()
	if c = chains.of[key]; c == nil {
		c = new(chain)
		for _, holder := range t.Holders {
			c.members = append(c.members, &member{peer: peer{holder.Name, t.Path}, have: t.Version.Size, verified: true, holder: true})
		}
		chains.of[key] = c
	}
	m = &member{peer: peer{t.Host.Name, t.Path}, aside: t.Suspect}
	c.with(func() {
		c.members = append(slices.DeleteFunc(c.members, func(earlier *member) bool { return earlier.Host == m.Host }), m)
		c.active++
	})
	return c, m, func(verified bool) {
		chains.Lock()
		defer chains.Unlock()
		c.with(func() {
			m.verified, m.left, c.active = verified, !verified, c.active-1
			if c.active == 0 {
				delete(chains.of, key)
			}
		})
	}
}

func (c *chain) with(do func()) {
	c.Lock()
	defer c.Unlock()
	do()
}

// sourceOf is the nearest host before a member that passes the image on. Nil is the portal.
func (c *chain) sourceOf(m *member) (source *member) {
	for _, other := range c.members {
		if other == m && !m.aside {
			break
		}
		if !other.aside && !other.silent && !other.left {
			source = other
		}
	}
	// With nobody left to pass it on, one must, or all would take from the portal.
	if source == nil && m.aside {
		m.aside = false
	}
	return source
}

// window is how things stood when a stretch of time began.
type window struct{ have, available models.Bytes }

// isOrigin reports whether a source is the portal, or a host that stands for it.
func (m *member) isOrigin() bool { return m == nil || m.holder }

// note takes in a report. The first of an attempt is what the host had already.
func (c *chain) note(m, source *member, have models.Bytes, first bool) {
	m.silent = m.silent && have <= m.have && !first
	if m.have, m.heard = have, true; first {
		m.began.have = have
	}
	if source.isOrigin() {
		c.pace = max(c.pace, have-m.began.have)
	}
}

// judge sets aside the hosts of a hop that fell behind in a window, although its source had bytes for it all the time.
// Nothing tells which of the two is slow, unless one is silent. The site is expected to move so much in a window.
func (c *chain) judge(m, source *member, expected models.Bytes) {
	gained, isFirst := m.have-m.began.have, source.isOrigin()
	switch {
	case !m.heard:
		m.silent = true
	case m.have >= m.began.available:
	case source != nil && source.holder && gained < expected/2:
		source.aside = true
	case m.aside:
	case isFirst && !c.doubted && gained < expected/2:
		m.aside, c.doubted = true, true
	case !isFirst && gained < c.pace/2:
		m.aside, source.aside = true, true
	}
	m.heard = false
}

// blame reports whether all that a member's damaged copy came from have been judged, and if so whether the damage is its own.
func (m *member) blame() (known, own bool) {
	if slices.ContainsFunc(m.sources, func(source *member) bool { return source.spoiled }) {
		return true, false
	}
	return !slices.ContainsFunc(m.sources, func(source *member) bool { return !source.verified && !source.left }), true
}
