package libvirt

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"libvirt.org/go/libvirtxml"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// padding is the zeros that begin a file whose bytes a member chooses. libvirt guesses the format of
// every file in a pool from its beginning, and would follow a backing file that it found named there.
const padding = 64 * models.KiB

// pool is the site's storage pool on one host: a folder.
type pool struct {
	host   *host
	handle virt.StoragePool
	folder string
}

func (h *host) pool() (*pool, error) {
	handle, err := h.StoragePoolLookupByName(h.site.Settings.Libvirt.Pool)
	if err != nil {
		return nil, err
	}
	var description libvirtxml.StoragePool
	if err := decode(&description)(h.StoragePoolGetXMLDesc(handle, 0)); err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"dir", "fs"}, description.Type) || description.Target == nil {
		return nil, fmt.Errorf("the pool %s is of type %s, not a folder of the host's own", handle.Name, description.Type)
	}
	return &pool{h, handle, description.Target.Path}, nil
}

// decode reads the answer of a call that gives XML.
func decode(into interface{ Unmarshal(string) error }) func(string, error) error {
	return func(text string, err error) error {
		if err != nil {
			return err
		}
		return into.Unmarshal(text)
	}
}

func (p *pool) path(name string) string { return path.Join(p.folder, name) }

// refresh has libvirt read the folder again. It refuses while a volume is being made, and its list must then do.
func (p *pool) refresh() { _ = p.host.StoragePoolRefresh(p.handle, 0) }

// awaitRefresh is for a file that libvirt must hear of.
func (p *pool) awaitRefresh() (err error) {
	for range 50 {
		if err = p.host.StoragePoolRefresh(p.handle, 0); err == nil || p.host.pause(200*time.Millisecond) != nil {
			break
		}
	}
	return err
}

// names lists the volumes that begin with a prefix.
func (p *pool) names(prefix string) (names []string, err error) {
	volumes, _, err := p.host.StoragePoolListAllVolumes(p.handle, 1, 0)
	for _, volume := range volumes {
		if strings.HasPrefix(volume.Name, prefix) {
			names = append(names, volume.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

func (p *pool) volume(name string) virt.StorageVol {
	return virt.StorageVol{Pool: p.handle.Name, Name: name, Key: p.path(name)}
}

// size is the length of a volume's file.
func (p *pool) size(name string) (models.Bytes, error) {
	_, _, physical, err := p.host.StorageVolGetInfoFlags(p.volume(name), uint32(virt.StorageVolGetPhysical))
	return models.Bytes(physical), err
}

// checkRoom comes before an image is written, since a full disk pauses every guest on it.
func (p *pool) checkRoom(needed models.Bytes) error {
	if _, _, _, free, err := p.host.StoragePoolGetInfo(p.handle); err == nil && models.Bytes(free) < needed {
		return fmt.Errorf("%w: the image needs %s, and the pool has %s", site.ErrNoSpace, needed, models.Bytes(free))
	}
	return nil
}

func (p *pool) create(volume libvirtxml.StorageVolume) error {
	text, err := volume.Marshal()
	if err != nil {
		return err
	}
	_, err = p.host.StorageVolCreateXML(p.handle, text, 0)
	return noSpace(except(err, virt.ErrStorageVolExist))
}

// reserve makes a file of zeros, with its room on the disk, unless it is there.
func (p *pool) reserve(name string, size models.Bytes) error {
	return p.create(libvirtxml.StorageVolume{Name: name, Capacity: volumeSize(size), Allocation: volumeSize(size), Target: volumeOf(models.Raw)})
}

func volumeSize(size models.Bytes) *libvirtxml.StorageVolumeSize {
	return &libvirtxml.StorageVolumeSize{Unit: "bytes", Value: uint64(size)}
}

func volumeOf(format models.ImageFormat) *libvirtxml.StorageVolumeTarget {
	return &libvirtxml.StorageVolumeTarget{Format: &libvirtxml.StorageVolumeTargetFormat{Type: string(format)}}
}

// put replaces a small volume.
func (p *pool) put(name string, offset models.Bytes, content []byte) error {
	size := models.Bytes(len(content))
	if err := p.remove(name); err != nil {
		return err
	}
	if err := p.reserve(name, offset+size); err != nil {
		return err
	}
	return p.write(name, offset, size, bytes.NewReader(content))
}

func (p *pool) write(name string, offset, size models.Bytes, content io.Reader) error {
	// The library may wait for content that has stalled, whatever becomes of the connection.
	return noSpace(untilDone(p.host.ctx, func() error {
		return p.host.StorageVolUpload(p.volume(name), packetReader{io.LimitReader(content, int64(size))}, uint64(offset), uint64(size), 0)
	}))
}

// packetReader keeps each packet of an upload small, so that the host's signs of life are not held up behind it.
type packetReader struct{ content io.Reader }

func (r packetReader) Read(buffer []byte) (int, error) {
	return r.content.Read(buffer[:min(len(buffer), 256<<10)])
}

// read gives a stretch of a volume to a writer, which must not fail. A size of zero means the rest.
func (p *pool) read(name string, offset, size models.Bytes, to io.Writer) error {
	return p.host.StorageVolDownload(p.volume(name), to, uint64(offset), uint64(size), 0)
}

func (p *pool) remove(names ...string) error {
	for _, name := range names {
		if err := except(p.host.StorageVolDelete(p.volume(name), 0), virt.ErrNoStorageVol); err != nil {
			return err
		}
	}
	return nil
}

// noSpace recognises a full disk, for which libvirt has no code.
func noSpace(err error) error {
	if err != nil && (strings.Contains(err.Error(), "No space left") || strings.Contains(err.Error(), "quota exceeded")) {
		return fmt.Errorf("%w: %w", site.ErrNoSpace, err)
	}
	return err
}
