package files

import (
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pkg/sftp"

	"github.com/berth-portal/berth/models/must"
)

func TestAnArchivePassesOverAFolderThatIsDeletedMeanwhile(t *testing.T) {
	home := t.TempDir()
	must.OK(t, os.Mkdir(filepath.Join(home, "scratch"), 0o700))
	must.OK(t, os.WriteFile(filepath.Join(home, "result"), nil, 0o600))
	near, far := net.Pipe()
	server := must.Get(sftp.NewServer(far, sftp.WithServerWorkingDirectory(home)))
	go func() { _, _ = server.Serve(), far.Close() }()
	client := must.Get(sftp.NewClientPipe(near, near))
	defer func() { _ = client.Close() }()

	var names []string
	must.OK(t, (&Item{client: client}).walk("", func(name string, info fs.FileInfo, _ string) (io.Writer, error) {
		names = append(names, name)
		if info.IsDir() {
			must.OK(t, os.Remove(filepath.Join(home, name)))
		}
		return io.Discard, nil
	}))
	if !slices.Contains(names, "result") {
		t.Errorf("the archive has %q", names)
	}
}
