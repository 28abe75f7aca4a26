package handlers

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"path"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/internal/page"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/files"
	"github.com/berth-portal/berth/views"
)

// upload takes a form's files into a folder. static/js/transfer.js sends them one by one, and is answered in plain text.
func (p FilePages) upload(c echo.Context) error {
	ctx, actor := caller(c)
	place, folder := placeOf(c)
	values, first, err := readUpload(c.Request())
	if err != nil {
		return echo.NewHTTPError(http.StatusBadRequest).SetInternal(err)
	}
	if name := values.Get("check"); name != "" {
		place.Path = within(folder.Path, name)
		return p.tellIfThere(c, place)
	}
	if first == nil {
		return p.showWith(c, http.StatusUnprocessableEntity, views.Form{Invalid: models.Invalid{{Field: "file", Message: "choose a file"}}})
	}
	stored, part := 0, first.Part
	for err == nil {
		// A browser escapes line breaks and quotation marks in a file's name, so the script gives that in a field.
		place.Path = within(folder.Path, cmp.Or(values.Get("name"), part.FileName()))
		if _, err = p.Files.Put(ctx, actor, place, part, values.Get("replace") != ""); err == nil {
			stored++
			part, err = nextFile(first.parts)
		}
	}
	switch ended := errors.Is(err, io.EOF); {
	case ended && values.Has("name"):
		return c.NoContent(http.StatusNoContent)
	case ended:
		return page.Redirect(c, folder.Address(), "Uploaded %s.", models.Count(stored, "file"))
	}
	_, _ = io.CopyN(io.Discard, c.Request().Body, int64(models.GiB)) // A browser shows no answer until it has sent all.
	if values.Has("name") {
		return tellScript(c, err)
	}
	if status := statusOf(err); status == http.StatusConflict || status == http.StatusUnprocessableEntity {
		var invalid models.Invalid
		invalid.Add("file", "“%s”: %s; %s before it had been stored, and any after it were not", path.Base(place.Path), err, models.Count(stored, "file"))
		return p.showWith(c, status, views.Form{Invalid: invalid})
	}
	return err
}

func nextFile(parts *multipart.Reader) (*multipart.Part, error) {
	part, err := parts.NextPart()
	// Only the bare error is the form's end. One that wraps it is a body that was cut short.
	if err != io.EOF && (err != nil || part.FileName() == "") {
		return nil, models.InvalidField("", "the upload was cut short after it")
	}
	return part, err
}

// tellIfThere lets a script ask about replacing before it sends anything.
func (p FilePages) tellIfThere(c echo.Context, place files.Place) error {
	ctx, actor := caller(c)
	if err := p.Files.CheckFree(ctx, actor, place); err != nil {
		return tellScript(c, err)
	}
	return c.NoContent(http.StatusNoContent)
}

func tellScript(c echo.Context, err error) error {
	status := statusOf(err)
	if errors.Is(err, files.ErrExists) {
		status = http.StatusPreconditionFailed
	}
	if status == http.StatusInternalServerError {
		return err
	}
	if invalid, isInvalid := errors.AsType[models.Invalid](err); isInvalid {
		return c.String(status, views.Sentence(invalid[0].Message))
	}
	return c.String(status, views.Sentence(err.Error()))
}
