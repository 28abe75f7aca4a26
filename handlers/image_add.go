package handlers

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/views"
)

// The limits of the fields that come before an upload's file.
const (
	maxUploadFields = 20
	maxUploadField  = 16 << 10
)

// add takes a new image, or a version of the one in the address.
func (p ImagePages) add(c echo.Context, list *display.ImageList) (err error) {
	ctx, actor := caller(c)
	view := views.ImageForm{ImageList: list}
	view.Limit, view.Sources = p.Images.Intake()
	if name := c.Param("name"); name != "" {
		if view.Image, err = images.Managed(list.Inventory, actor, name); err != nil {
			return err
		}
	} else if !list.OpenToAdd(actor) {
		return models.ErrForbidden
	}
	if view.Storage, err = p.Images.Storage(ctx, actor); err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet {
		return page.Render(c, http.StatusOK, views.AddImagePage(view, views.Form{}))
	}
	values, file, err := readUpload(c.Request())
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest).SetInternal(err)
	}
	f := form.New(values, nil)
	next, err := p.receive(c, view, values, file)
	switch {
	case f.Rejected(err):
		// A browser shows no answer until it has sent all.
		_, _ = io.CopyN(io.Discard, c.Request().Body, int64(view.Limit))
		return page.Render(c, statusOf(err), views.AddImagePage(view, f.Form))
	case err != nil:
		return err
	case values.Has("script"):
		// static/js/upload.js goes on by itself, since following a redirect would use up the message.
		c.Response().Header().Set(echo.HeaderLocation, next)
		return c.NoContent(http.StatusNoContent)
	}
	return c.Redirect(http.StatusSeeOther, next)
}

// receive gives the page to go on to, and leaves a message for it.
func (p ImagePages) receive(c echo.Context, view views.ImageForm, values url.Values, file *lastPart) (next string, err error) {
	ctx, actor := caller(c)
	spec := images.VersionSpec{Spec: imageSpec(values.Get("name"), values), New: true, SHA256: values.Get("sha256"), Source: strings.TrimSpace(values.Get("address"))}
	if view.Image != nil {
		spec.Spec, spec.New = images.Spec{Name: view.Image.Name}, false
	}
	checking := values.Get("script") == "check"
	switch hasFile := file != nil || checking; {
	case hasFile && spec.Source != "":
		return "", models.InvalidField("address", "choose a file or write an address, not both")
	case checking:
		return "", p.Images.CheckVersion(ctx, actor, spec)
	case spec.Source != "":
		if err = p.Images.AskFetch(ctx, actor, spec); err == nil {
			page.Flash(c, "A worker will fetch it. You can leave this page.")
		}
		return "/images", err
	case !hasFile:
		return "", models.InvalidField("file", "choose a qcow2 or raw file")
	}
	spec.Source = file.FileName()
	version, report, err := p.Images.AddVersion(ctx, actor, spec, file)
	if err != nil {
		return "", err
	}
	if len(report.Changes) == 0 {
		page.Flash(c, "That file is %s already, so nothing was changed.", version)
	} else {
		page.Flash(c, "Added %s. It can be booked now.", version)
	}
	return views.ImagePath(version.Image), nil
}

// readUpload reads a multipart form up to its file, which it leaves unread. The file is nil if none was chosen.
func readUpload(r *http.Request) (url.Values, *lastPart, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, nil, err
	}
	values := url.Values{}
	for range maxUploadFields {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return values, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		if part.FileName() != "" {
			return values, &lastPart{part, parts}, nil
		}
		text, err := io.ReadAll(http.MaxBytesReader(nil, part, maxUploadField))
		if err != nil {
			return nil, nil, err
		}
		values.Add(part.FormName(), string(text))
	}
	return nil, nil, errors.New("too many fields")
}

// lastPart is a file after which the form must end, since a later field, such as a digest, would go unheeded.
type lastPart struct {
	*multipart.Part
	parts *multipart.Reader
}

func (p *lastPart) Read(into []byte) (int, error) {
	n, err := p.Part.Read(into)
	if errors.Is(err, io.EOF) {
		if _, after := p.parts.NextPart(); after == nil {
			return n, disks.Refused("send the file after all other fields")
		}
	}
	return n, err
}
