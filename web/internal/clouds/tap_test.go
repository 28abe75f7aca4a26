//go:build full

package clouds

import (
	"encoding/binary"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/berth-portal/berth/jobs/drivers/libvirt/libvirttest"
	"github.com/berth-portal/berth/models/must"
)

// Numbers of libvirt's procedures.
const bootDomain, uploadVolume = 9, 208

// tap stands between Berth and a host, to count what is uploaded and to stop a worker at an exact point.
type tap struct {
	*libvirttest.Host
	uri      string
	uploaded atomic.Int64
	trap     atomic.Pointer[trap]
}

// trap is sprung once, when a packet that it matches has been passed on.
type trap struct {
	matches func(procedure uint32, packet []byte) bool
	spring  func()
}

func tapped(t *testing.T, name string) *tap {
	h := libvirttest.Start(t, name)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", h.Socket+".tap")
	must.OK(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	tap := &tap{Host: h, uri: h.URI + ".tap"}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if daemon, err := new(net.Dialer).DialContext(t.Context(), "unix", h.Socket); err == nil {
				go tap.relay(client, daemon)
			}
		}
	}()
	return tap
}

func (t *tap) relay(client, daemon net.Conn) {
	defer func() { _, _ = client.Close(), daemon.Close() }()
	go func() { _, _ = io.Copy(client, daemon) }()
	for {
		packet := make([]byte, 4)
		if _, err := io.ReadFull(client, packet); err != nil {
			return
		}
		packet = append(packet, make([]byte, binary.BigEndian.Uint32(packet)-4)...)
		if _, err := io.ReadFull(client, packet[4:]); err != nil {
			return
		}
		if _, err := daemon.Write(packet); err != nil {
			return
		}
		procedure := binary.BigEndian.Uint32(packet[12:])
		if procedure == uploadVolume {
			t.uploaded.Add(int64(len(packet)))
		}
		if trap := t.trap.Load(); trap != nil && trap.matches(procedure, packet) && t.trap.CompareAndSwap(trap, nil) {
			trap.spring()
			return
		}
	}
}
