package libvirt

import (
	"encoding/xml"
	"fmt"
	"strings"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
)

const tagNamespace = "https://github.com/berth-portal/berth"

// tag is a domain's metadata: whose it is, and what libvirt does not remember of it.
type tag struct {
	Mark      string `xml:"mark,attr"`
	UID       string `xml:"uid,attr"`
	Part      int    `xml:"part,attr"`
	Rank      int    `xml:"rank,attr"`
	Digest    string `xml:"image,attr"`
	Dedicated bool   `xml:"dedicated,attr,omitempty"`
	// Started tells a guest that has stopped from one that is yet to be booted.
	Started int64 `xml:"started,attr,omitempty"`
	// Ready outlasts the text on the console, and Off the reason that libvirt forgets when it restarts.
	Ready bool `xml:"ready,attr,omitempty"`
	Off   bool `xml:"off,attr,omitempty"`
	// Assumed says that it is ready only because the site's boot time has passed.
	Assumed bool `xml:"assumed,attr,omitempty"`
	// Stopping is when its power button was first pressed.
	Stopping int64 `xml:"stopping,attr,omitempty"`
	// MovingTo names the host to which a migration has been tried.
	MovingTo string `xml:"moving-to,attr,omitempty"`
	// Trouble says why it did not boot, or did not move.
	Trouble string `xml:"trouble,attr,omitempty"`
}

func (t tag) element(name string, attributes ...xml.Attr) string {
	var text strings.Builder
	// Strings, numbers and flags always encode.
	_ = xml.NewEncoder(&text).EncodeElement(t, xml.StartElement{Name: xml.Name{Local: name}, Attr: attributes})
	return text.String()
}

func (t tag) metadata() *libvirtxml.DomainMetadata {
	return &libvirtxml.DomainMetadata{XML: t.element("berth:slot", xml.Attr{Name: xml.Name{Local: "xmlns:berth"}, Value: tagNamespace})}
}

// guest is a domain as it was a moment ago. Its tag is empty if Berth did not make it.
type guest struct {
	virt.Domain
	host       *host
	state      virt.DomainState
	reason     int32
	definition libvirtxml.Domain
	tag        tag
}

// guest gives nil if there is none of that name.
func (h *host) guest(name string) (*guest, error) {
	domain, err := h.DomainLookupByName(name)
	if err != nil {
		return nil, except(err, virt.ErrNoDomain)
	}
	return h.inspect(domain)
}

func (h *host) guests() (guests []*guest, err error) {
	domains, _, err := h.ConnectListAllDomains(1, 0)
	for _, domain := range domains {
		if g, err := h.inspect(domain); err != nil {
			return nil, err
		} else if g != nil {
			guests = append(guests, g)
		}
	}
	return guests, err
}

func (h *host) inspect(domain virt.Domain) (*guest, error) {
	state, reason, err := h.DomainGetState(domain, 0)
	if err != nil {
		return nil, except(err, virt.ErrNoDomain)
	}
	g := &guest{Domain: domain, host: h, state: virt.DomainState(state), reason: reason}
	if err := decode(&g.definition)(h.DomainGetXMLDesc(domain, 0)); err != nil {
		return nil, except(err, virt.ErrNoDomain)
	}
	if g.definition.Metadata == nil {
		return g, nil
	}
	var metadata struct {
		Tag tag `xml:"https://github.com/berth-portal/berth slot"`
	}
	if err := xml.Unmarshal([]byte("<metadata>"+g.definition.Metadata.XML+"</metadata>"), &metadata); err != nil {
		return nil, fmt.Errorf("the metadata of %s: %w", domain.Name, err)
	}
	g.tag = metadata.Tag
	return g, nil
}

// note stores a change to the tag, if it is one.
func (g *guest) note(change func(*tag)) error {
	before := g.tag
	change(&g.tag)
	if g.tag == before {
		return nil
	}
	return g.host.DomainSetMetadata(g.Domain, int32(virt.DomainMetadataElement),
		virt.OptString{g.tag.element("slot")}, virt.OptString{"berth"}, virt.OptString{tagNamespace}, g.impact())
}

// impact makes a change hold both now and after a reboot.
func (g *guest) impact() virt.DomainModificationImpact {
	if g.active() {
		return virt.DomainAffectConfig | virt.DomainAffectLive
	}
	return virt.DomainAffectConfig
}

func (g *guest) active() bool { return g != nil && g.state != virt.DomainShutoff }

func (g *guest) running() bool { return g != nil && g.state == virt.DomainRunning }

func (g *guest) offBecause(reason virt.DomainShutoffReason) bool {
	return !g.active() && g.reason == int32(reason)
}

func (g *guest) neverRan() bool {
	return g.tag.Started == 0 && (g.offBecause(virt.DomainShutoffUnknown) || g.offBecause(virt.DomainShutoffFailed))
}

func (g *guest) noteStart(now models.Time) error {
	return g.note(func(t *tag) {
		if t.Started == 0 {
			t.Started, t.Trouble = int64(now), ""
		}
	})
}

// busy reports whether a long job, which for Berth's guests is a migration or a save, is under way.
func (g *guest) busy() (bool, error) {
	if !g.active() {
		return false, nil
	}
	job, _, err := g.host.DomainGetJobStats(g.Domain, 0)
	if is(err, virt.ErrNoDomain) || is(err, virt.ErrOperationInvalid) {
		// It has stopped since it was inspected, so what is known of it is not to be acted on.
		return true, nil
	}
	return job != int32(virt.DomainJobNone), err
}
