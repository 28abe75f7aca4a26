package slurm

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"

	"github.com/berth-portal/berth/jobs/drivers/internal/pipe"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// ServeFiles has the helper start OpenSSH's SFTP server as the member.
func (Driver) ServeFiles(ctx context.Context, at models.Site, member site.Member) (io.ReadWriteCloser, error) {
	turn := turnsAt(at)
	if err := turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer turn.Release(1)
	line := helperCommand(at, member, "files").at(at)
	cmd := exec.CommandContext(context.WithoutCancel(ctx), line[0], line[1:]...)
	cmd.Dir = "/"
	conn, err := pipe.Open(ctx, cmd)
	if said, failed := errors.AsType[pipe.Failure](err); failed {
		if why := refusedLine.FindStringSubmatch(string(said)); why != nil {
			return nil, models.Conflictf("%s does not let Berth act as %s: %s; ask its operator", at.Name, member.Login, why[1]+why[2])
		}
		if strings.Contains(string(said), "usage: berth-job") {
			return nil, models.Conflictf("the berth-job at %s is too old to serve files; ask its operator to install it again", at.Name)
		}
	}
	return conn, err
}
