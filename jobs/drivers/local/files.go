package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/pkg/sftp"

	"github.com/berth-portal/berth/jobs/drivers/internal/pipe"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

const serveScript = `umask 077 && mkdir -p -- "$1" && cd -- "$1" || exit
for server in /usr/lib/openssh/sftp-server /usr/libexec/openssh/sftp-server /usr/lib/ssh/sftp-server /usr/libexec/sftp-server; do
  [ ! -x "$server" ] || { printf %s "$2" && exec "$server"; }
done
echo "this machine lacks OpenSSH's sftp-server" >&2`

// filesHome stands in for a member's home: it has their runs' folders and inputs, and outlasts each process's own.
func (d Driver) filesHome(at models.Site, member site.Member) (string, error) {
	name, person := at.Settings.Local.User, member.PersonID.String()
	if name == "" {
		return filepath.Join(d.Folder, "files", at.Mark, person), nil
	}
	account, err := user.Lookup(name)
	if err != nil {
		return "", err
	}
	if owned(account.HomeDir, account) == nil {
		return filepath.Join(account.HomeDir, "berth-"+at.Mark, person), nil
	}
	shared := "/var/tmp/berth-" + at.Mark
	if err := owned(shared, account); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return filepath.Join(shared, person), nil
}

func owned(folder string, account *user.User) error {
	info, err := os.Lstat(folder)
	if err == nil && (!info.IsDir() || strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid)) != account.Uid) {
		return fmt.Errorf("%s is no folder of %s's", folder, account.Username)
	}
	return err
}

// ServeFiles serves them as the site's account, on the machine of the portal that asks.
func (d Driver) ServeFiles(ctx context.Context, at models.Site, member site.Member) (io.ReadWriteCloser, error) {
	if why := d.refusal(site.Work{Site: at}); why != "" {
		return nil, models.Conflict(why)
	}
	home, err := d.filesHome(at, member)
	if err != nil {
		return nil, err
	}
	if account := at.Settings.Local.User; account != "" {
		return pipe.Open(ctx, shell(context.WithoutCancel(ctx), account, nil, serveScript, home, pipe.Ready))
	}
	// The demo must do without OpenSSH.
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	server, err := sftp.NewServer(far, sftp.WithServerWorkingDirectory(home))
	if err != nil {
		return nil, err
	}
	go func() { _, _ = server.Serve(), far.Close() }()
	return near, nil
}
