package site

import (
	"context"
	"errors"
	"io"

	"github.com/berth-portal/berth/models"
)

// ErrNoSpace says that a host's disk is full, so that another host should be tried.
var ErrNoSpace = errors.New("the disk is full")

// Copy is a version of an image on one host.
type Copy struct {
	Site    models.Site
	Host    models.Host
	Version models.ImageVersion
}

// Stager is a driver whose hosts keep images.
type Stager interface {
	// Stage streams a version to a host and verifies it against its digest. A copy that was cut
	// short never counts as there. Content need not be read if the site has it already.
	// Requested says that the site was asked to bring it to the host, and tells no more.
	Stage(ctx context.Context, c Copy, content io.Reader) (requested bool, err error)
	// Unstage removes a copy, whole or not. One that is already gone counts as removed.
	// Last says that no other host of the site has the version.
	Unstage(ctx context.Context, c Copy, last bool) error
}

// Supply is where a relay can take an image from.
type Supply struct {
	// Content is the portal's copy, and Holders are some hosts that have theirs.
	Content io.ReaderAt
	Holders []models.Host
	// Suspect says that the host keeps failing, and so is to pass nothing on.
	Suspect bool
	// Progress is told how much the host has, beginning with what it had already.
	Progress func(models.Bytes)
}

// Relayer is a Stager whose hosts can pass images on to each other.
type Relayer interface {
	// Relay is Stage for a site that has a relay. The calls for one version that are under way together share one transfer from the portal.
	Relay(ctx context.Context, c Copy, from Supply) error
}
