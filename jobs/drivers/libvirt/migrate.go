package libvirt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"path"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
)

// migrationFlags have the source's daemon run the migration, which so outlives the call and the worker.
// An emulated guest is paused while its memory is sent: before 9.0, QEMU can miss what such a guest
// writes meanwhile, and it then arrives with its memory corrupt.
func migrationFlags(domainType string) virt.DomainMigrateFlags {
	flags := virt.MigratePeer2peer | virt.MigratePersistDest | virt.MigrateUndefineSource | virt.MigrateNonSharedInc | virt.MigrateAbortOnError
	if domainType == "kvm" {
		flags |= virt.MigrateLive | virt.MigrateAutoConverge
	}
	return flags
}

// A migration is watched for its first moments, since only the caller is told why one failed.
const (
	migrationLooks = 20
	betweenLooks   = 100 * time.Millisecond
)

// migrate tries once. A failure is noted in the guest, where Observe finds it, until the slot is taken back.
func (p place) migrate() error {
	from, g, err := p.source().find()
	if err != nil {
		return err
	}
	if busy, err := g.busy(); busy || err != nil {
		return from.explain(err)
	}
	switch {
	case p.arrived(g):
		return p.leave()
	case g == nil || g.neverRan():
		cleared := from.explain(from.clear(p.name))
		return errors.Join(cleared, p.start()) // What is left at the source does not keep it from booting here.
	case g.tag.MovingTo == p.slot.Host.Name:
		return nil
	}
	if trouble := p.send(g); trouble != nil {
		return from.explain(g.note(func(t *tag) { t.MovingTo, t.Trouble = p.slot.Host.Name, trouble.Error() }))
	}
	_, err = p.observeMigration()
	return err
}

// arrived reports whether the target has the machine. While the source runs it, it has not.
func (p place) arrived(atSource *guest) bool {
	if atSource.running() {
		return false
	}
	_, g, err := p.find()
	return err == nil && g != nil && (g.running() || atSource == nil && !g.neverRan())
}

func (p place) send(g *guest) error {
	if !g.running() {
		return errors.New("it is not running")
	}
	if devices := g.definition.Devices; len(devices.Hostdevs)+len(devices.Filesystems) > 0 {
		return errors.New("a machine with a GPU, a fabric card or a dataset cannot be migrated")
	}
	to, err := p.hosts.get(p.slot.Host)
	if err != nil {
		return err
	}
	definition, err := p.prepare(g, to)
	if err != nil {
		return to.explain(err)
	}
	if err := g.note(func(t *tag) { t.MovingTo, t.Trouble = to.name, "" }); err != nil {
		return err
	}
	result := make(chan error, 1)
	go func() {
		flags := migrationFlags(g.definition.Type)
		_, err := g.host.DomainMigratePerform3Params(g.Domain, virt.OptString{peerURI(to.uri)}, p.parameters(definition, to.uri), nil, flags)
		result <- err
	}()
	for look := 0; ; look++ {
		select {
		case err := <-result:
			return err
		case <-time.After(betweenLooks):
		}
		if look >= migrationLooks {
			if busy, _ := g.busy(); busy {
				return nil
			}
		}
	}
}

// prepare makes the volumes on the target, and gives the definition that the guest is to have there.
func (p place) prepare(g *guest, to *host) (string, error) {
	source, err := g.host.pool()
	if err != nil {
		return "", err
	}
	// The guest may have read part of its seed, so the copy must be exact.
	var seed bytes.Buffer
	if err := source.read(p.name+seedEnding, 0, 0, &seed); err != nil {
		return "", err
	}
	if err := p.clearTarget(g.host, to); err != nil {
		return "", err
	}
	s, err := p.surroundings(to)
	if err != nil {
		return "", err
	}
	var domain libvirtxml.Domain
	if err := decode(&domain)(g.host.DomainGetXMLDesc(g.Domain, virt.DomainXMLMigratable)); err != nil {
		return "", err
	}
	there := g.tag
	there.MovingTo, there.Trouble, there.Dedicated = "", "", len(p.slot.Pins) > 0
	domain.Metadata = there.metadata()
	if err := p.fit(&domain, s); err != nil {
		return "", err
	}
	if err := p.makeVolumes(s.pool, seed.Bytes()); err != nil {
		return "", err
	}
	return domain.Marshal()
}

// clearTarget first makes sure that two names do not lead to one host, whose only copy it would remove.
func (p place) clearTarget(from, to *host) error {
	var identities [2]libvirtxml.Caps
	for i, h := range []*host{from, to} {
		if err := decode(&identities[i])(h.ConnectGetCapabilities()); err != nil {
			return err
		}
	}
	if identities[0].Host.UUID == identities[1].Host.UUID {
		return fmt.Errorf("it has the same host UUID as %s", from.name)
	}
	return to.clear(p.name)
}

// peerURI is how the source's daemon reaches the target's. It has none of the worker's files.
func peerURI(target *url.URL) string {
	peer, query := *target, target.Query()
	for _, parameter := range []string{"keyfile", "known_hosts", "pkipath"} {
		query.Del(parameter)
	}
	peer.RawQuery = query.Encode()
	return peer.String()
}

func (p place) parameters(definition string, target *url.URL) (parameters []virt.TypedParam) {
	add := func(field, value string) {
		parameters = append(parameters, virt.TypedParam{Field: field, Value: *virt.NewTypedParamValueString(value)})
	}
	add(virt.MigrateParamDestXML, definition)
	add(virt.MigrateParamPersistXML, definition)
	add(virt.MigrateParamMigrateDisks, "vda")
	if transportOf(target) == "unix" {
		// Daemons on one machine may share no network. The name is short because a socket's path must be.
		socket := fmt.Sprintf("unix://%s/berth-%08x", path.Dir(socketOf(target)), crc32.ChecksumIEEE([]byte(p.name)))
		add(virt.MigrateParamURI, socket+".memory")
		add(virt.MigrateParamDisksURI, socket+".disk")
	}
	return parameters
}

// leave clears the source of a machine that has arrived, and takes its console log along.
func (p place) leave() error {
	from, err := p.hosts.get(*p.slot.From)
	if err != nil {
		return err
	}
	to, err := p.hosts.get(p.slot.Host)
	if err != nil {
		return err
	}
	source, err := from.pool()
	if err != nil {
		return from.explain(err)
	}
	if target, err := to.pool(); err == nil {
		if log := source.console(p.name, models.MaxConsole); log != "" {
			// A log is not worth keeping the source for.
			_ = target.put(p.name+earlierEnding, padding, []byte(log))
		}
	}
	return errors.Join(to.explain(to.repin()), from.explain(from.clear(p.name)), from.explain(from.repin()))
}

// observeMigration also clears the side that lost, since the driver may never be told of both hosts again.
// What it cannot clear, a survey finds. It looks at the source first: once no job runs there, the outcome stands.
func (p place) observeMigration() (slotObservation, error) {
	_, g, err := p.source().find()
	if err != nil {
		if _, there, _ := p.find(); there.running() {
			return p.observe()
		}
		return slotObservation{}, err
	}
	busy, err := g.busy()
	if err != nil {
		return slotObservation{}, err
	}
	if !busy && p.arrived(g) {
		_ = p.leave()
		return p.observe()
	}
	if g == nil {
		return p.observe()
	}
	seen, err := p.source().observe()
	switch {
	case err != nil:
		return seen, err
	case busy:
		// It may have left since, so the rest of what was seen is not to be trusted.
		moving := p.source().sighting(models.Migrating)
		moving.Console, moving.Address, moving.Port, moving.ready = seen.Console, seen.Address, seen.Port, g.tag.Ready
		return moving, nil
	case g.tag.MovingTo == p.slot.Host.Name:
		seen.Trouble = fmt.Sprintf("it could not be migrated to %s: %s", p.slot.Host.Name, cmp.Or(g.tag.Trouble, "the migration was broken off"))
		if to, err := p.hosts.get(p.slot.Host); err == nil {
			_ = p.clearTarget(g.host, to)
		}
	}
	return seen, nil
}

// stay forgets a migration that failed, or breaks off one that is no longer wanted.
func (g *guest) stay() error {
	if busy, err := g.busy(); err != nil {
		return err
	} else if busy {
		return g.host.DomainAbortJob(g.Domain)
	}
	return errors.Join(g.note(func(t *tag) { t.MovingTo, t.Trouble = "", "" }), g.host.repin())
}
