package handlers

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/views"
)

const (
	// uploadSilence is how long the sender of a file may send nothing.
	uploadSilence = time.Minute
	// uploadAnswer is how long a large file may take to be checked and reach the disk, after its last byte.
	uploadAnswer = 15 * time.Minute
)

// isUpload reports whether a request's body is an image, a job log, an import or a member's file, which has a limit of its own.
func isUpload(c echo.Context) bool {
	switch strings.TrimSuffix(c.Path(), views.ConfirmImport) {
	case views.AddImagePath, "/images/:name/add", "/api/v1/images/:name", views.ReplaysPath, hostsRoute + views.StartImport, membersRoute + views.StartImport, trainedRoute + views.StartImport,
		siteFilesRoute, runFilesRoute, "/api/v1/sites/:site/files/:path", "/api/v1/bookings/:id/files/:path":
		return c.Request().Method != http.MethodGet
	}
	return false
}

// patientWithUploads lifts the server's timeouts for as long as someone who is signed in keeps sending a file.
func patientWithUploads(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if r := c.Request(); isUpload(c) && auth.Actor(r.Context()).Known() {
			patient := *r // The server itself still looks at the body that it made.
			patient.Body = patientBody{r.Body, http.NewResponseController(c.Response())}
			c.SetRequest(&patient)
		}
		return next(c)
	}
}

type patientBody struct {
	io.ReadCloser
	control *http.ResponseController
}

// Read ignores a connection that has no deadlines to move.
func (b patientBody) Read(p []byte) (int, error) {
	now := time.Now()
	_, _ = b.control.SetReadDeadline(now.Add(uploadSilence)), b.control.SetWriteDeadline(now.Add(uploadAnswer))
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		_ = b.control.SetReadDeadline(time.Time{}) // Otherwise the request would be cancelled while the file is checked.
	}
	return n, err
}
