// Package tunnels connects the portal to a port of a site's host, directly or through a command such as ssh -W.
// It knows nothing of what is said there, or of who may ask.
package tunnels

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// plainHost cannot pass for an option, or for anything in a shell at the command's far end.
var plainHost = regexp.MustCompile(`^[A-Za-z0-9:][A-Za-z0-9_.:-]*$`)

// Dial goes through the command, if there is one. The context bounds only the connecting.
func Dial(ctx context.Context, command []string, host string, port int) (net.Conn, error) {
	if !plainHost.MatchString(host) {
		return nil, fmt.Errorf("%q is no address of a host", host)
	}
	address := net.JoinHostPort(host, strconv.Itoa(port))
	if len(command) == 0 {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	fill := strings.NewReplacer("{host}:{port}", address, "{host}", host, "{port}", strconv.Itoa(port))
	line := make([]string, len(command))
	for i, argument := range command {
		line[i] = fill.Replace(argument)
	}
	return start(ctx, line)
}

// tunnel is a socket whose other end is a command's input and output. Unlike a pair of pipes, it has deadlines.
type tunnel struct {
	net.Conn
	stop context.CancelFunc
	// wait gives what the command said, if it failed.
	wait func() error
}

func start(ctx context.Context, line []string) (net.Conn, error) {
	near, far, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = near.Close(), far.Close() }()
	conn, err := net.FileConn(near)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	cmd, said := exec.CommandContext(running, line[0], line[1:]...), new(firstWords)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Dir, cmd.WaitDelay = far, far, said, "/", time.Second
	if err := cmd.Start(); err != nil {
		stop()
		return nil, errors.Join(err, conn.Close())
	}
	wait := sync.OnceValue(func() error {
		if err := cmd.Wait(); err != nil && len(said.text) > 0 {
			return fmt.Errorf("%s: %s", line[0], strings.TrimSpace(string(said.text)))
		}
		return nil
	})
	return &tunnel{conn, stop, wait}, nil
}

// socketPair holds the lock that keeps other commands from inheriting the sockets before they are marked.
func socketPair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	return os.NewFile(uintptr(pair[0]), "tunnel"), os.NewFile(uintptr(pair[1]), "tunnel"), nil
}

// Close ends the command, and gives its complaint if it had one.
func (t *tunnel) Close() error {
	_ = t.Conn.Close()
	t.stop()
	return t.wait()
}

// firstWords keeps the beginning of what is written to it.
type firstWords struct{ text []byte }

func (w *firstWords) Write(p []byte) (int, error) {
	w.text = append(w.text, p[:min(len(p), 1000-len(w.text))]...)
	return len(p), nil
}
