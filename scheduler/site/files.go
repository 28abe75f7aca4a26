package site

import (
	"context"
	"io"
	"os"

	"github.com/berth-portal/berth/models"
)

// FileServer is a driver whose sites keep members' files.
type FileServer interface {
	// ServeFiles gives a connection that speaks SFTP with no more than the member's rights, and begins in their home.
	// The context bounds only the connecting. A models.Conflict says why the site will not act as the member.
	ServeFiles(ctx context.Context, at models.Site, member Member) (io.ReadWriteCloser, error)
}

// LogKeeper is a driver that keeps launches' output itself. The others leave it in the member's home, at the launch's Log.
type LogKeeper interface {
	// OpenLog gives all that a process of the booking with that UID has written.
	OpenLog(uid string, process models.Process) (*os.File, error)
}
