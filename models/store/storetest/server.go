package storetest

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// server is a script that prints its socket's folder, and runs until its input closes.
type server struct {
	socketFolder string
	// lifeline closes when the test binary ends, however it ends, and the server with it.
	lifeline io.Writer
	answers  *bufio.Reader
}

func startServer(name, script string, args ...string) (*server, error) {
	var problems bytes.Buffer
	// It serves every test of the binary, so it has no test's context.
	cmd := exec.CommandContext(context.Background(), "bash", append([]string{"-c", script, "bash"}, args...)...)
	cmd.Stderr = &problems
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	answers := bufio.NewReader(output)
	folder, err := answers.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("start %s: %w: %s", name, cmd.Wait(), &problems)
	}
	return &server{strings.TrimSpace(folder), lifeline, answers}, nil
}

func (s *server) url(database string) string {
	return "postgres://berth@/" + database + "?host=" + s.socketFolder
}
