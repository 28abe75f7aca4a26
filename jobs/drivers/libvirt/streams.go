package libvirt

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
)

// What is needed of libvirt's packets. A header is seven numbers: length, program, version, procedure, type, serial, status.
const (
	headerLength, maxPacket  = 28, 32<<20 + 4
	replyType, streamType    = 1, 3
	okStatus, continueStatus = 0, 2
)

// inOrder gives the library each call's reply first, then its stream, and nothing after the stream's end.
// A daemon may send a download's first bytes before its reply. The library would lose those, take
// the reply for the end, and wait for ever, holding a lock, to give the rest to a call that has returned.
type inOrder struct {
	net.Conn
	calls  map[uint32]callState
	unread []byte
}

type callState struct {
	replied, ended bool
	early          []byte
}

func (c *inOrder) Read(buffer []byte) (int, error) {
	for len(c.unread) == 0 {
		packet, err := c.next()
		if err != nil {
			// The library tries again after some errors, which would begin in the middle of a packet.
			return 0, errors.Join(io.EOF, c.Close())
		}
		c.unread = c.admit(packet)
	}
	n := copy(buffer, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *inOrder) next() ([]byte, error) {
	header := make([]byte, headerLength)
	if _, err := io.ReadFull(c.Conn, header); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header)
	if length < headerLength || length > maxPacket {
		return nil, errors.New("this is not libvirt's protocol")
	}
	packet := append(header, make([]byte, length-headerLength)...)
	_, err := io.ReadFull(c.Conn, packet[headerLength:])
	return packet, err
}

// admit gives the packets that may now be passed on.
func (c *inOrder) admit(packet []byte) []byte {
	kind, serial, status := binary.BigEndian.Uint32(packet[16:]), binary.BigEndian.Uint32(packet[20:]), binary.BigEndian.Uint32(packet[24:])
	state := c.calls[serial]
	defer func() { c.calls[serial] = state }()
	switch {
	case kind == replyType:
		state.replied = true
		if status == okStatus {
			packet = append(packet, state.early...)
		} else {
			state.ended = true
		}
		state.early = nil
	case kind != streamType:
	case state.ended:
		return nil
	default:
		state.ended = status != continueStatus || len(packet) == headerLength
		if !state.replied {
			state.early = append(state.early, packet...)
			return nil
		}
	}
	return packet
}
