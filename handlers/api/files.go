package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/handlers/internal/download"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/features/files"
)

func (a API) mountFiles(r router) {
	for _, root := range []struct{ path, id, where string }{
		{"/sites/{site}/files", "file", "your home at a site"}, {"/bookings/{id}/files", "run-file", "the folder of your run"},
	} {
		route(r, "GET "+root.path, "list-"+root.id+"s", "List "+root.where, a.getFile, withPath, givesFile(r))
		route(r, "GET "+root.path+"/", "list-"+root.id+"s-too", "", a.getFile, withPath, givesFile(r), func(op *huma.Operation) { op.Hidden = true })
		route(r, "GET "+root.path+"/{path}", "get-"+root.id, "Download a file, or list a folder, in "+root.where, a.getFile, withPath, givesFile(r))
		route(r, "DELETE "+root.path+"/{path}", "delete-"+root.id, "Delete a file, or a folder with all that is in it, in "+root.where, a.deleteFile, withPath, noContent)
		route(r, "PUT "+root.path+"/{path}", "put-"+root.id, "Upload a file to "+root.where, a.putFile, withPath, func(op *huma.Operation) {
			op.DefaultStatus = http.StatusCreated
			op.Description = "The body is the file itself. Folders are made as needed. If it replaces a file, the answer is 200."
			op.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{echo.MIMEOctetStream: {}}}
		})
	}
	route(r, "GET /bookings/{id}/log", "get-log", "Read all that your run has written, or a Range of that", a.getLog, func(op *huma.Operation) {
		op.Responses["200"] = &huma.Response{Description: "OK", Content: map[string]*huma.MediaType{echo.MIMETextPlain: {}}}
	})
}

// withPath describes the parameters that FilePlace reads for itself.
func withPath(op *huma.Operation) {
	for _, name := range []string{"site", "id", "path"} {
		if strings.Contains(op.Path, "{"+name+"}") {
			op.Parameters = append(op.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
		}
	}
}

func givesFile(r router) func(*huma.Operation) {
	return func(op *huma.Operation) {
		streams[wire.List[wire.File]](r)(op)
		op.Responses["200"].Content[echo.MIMEOctetStream] = &huma.MediaType{}
	}
}

// FilePlace is the place that an address names. It is exported only so that huma finds it in the inputs that embed it.
type FilePlace struct {
	place       files.Place
	body        io.Reader
	conditional bool
}

func (p *FilePlace) refuseCondition() error {
	if p.conditional {
		return newProblem(http.StatusPreconditionFailed, "a file has no ETag, so nothing was done; leave If-Match out")
	}
	return nil
}

// Resolve takes the path from the address, since the router leaves a parameter escaped or not as it sees fit.
func (p *FilePlace) Resolve(ctx huma.Context) []error {
	p.body, p.conditional = ctx.BodyReader(), ctx.Header("If-Match") != ""
	parts := append(strings.SplitN(strings.TrimPrefix(ctx.URL().Path, prefix+"/"), "/", 4), "")
	if p.place.Path = parts[3]; parts[0] == "sites" {
		p.place.Site = parts[1]
	} else {
		p.place.Booking = id(parts[1])
	}
	return nil
}

type fileInput struct {
	FilePlace
	Archive string `query:"archive" enum:"tar,zip" doc:"Gives a folder with all that is in it."`
}

func (a API) getFile(ctx context.Context, actor models.Actor, in *fileInput) (*streamed, error) {
	item, err := a.Files.Open(ctx, actor, in.place)
	if err != nil {
		return nil, err
	}
	return answerWith(func(c echo.Context) error {
		defer item.Close()
		switch {
		case item.Content != nil:
			download.File(c.Response(), c.Request(), item)
			return nil
		case in.Archive != "":
			return download.Archive(c.Response(), item, in.Archive)
		}
		entries, err := item.List(ctx)
		if err != nil {
			return err
		}
		c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
		return json.NewEncoder(c.Response()).Encode(wire.List[wire.File]{Items: wire.Each(entries, wire.FileOf)})
	}), nil
}

// answerWith leaves the whole answer to a handler.
func answerWith(handle echo.HandlerFunc) *streamed {
	return &streamed{func(ctx huma.Context) {
		c := humaecho.UnwrapV4(ctx)
		if err := handle(c); err != nil {
			c.Error(err)
		}
	}}
}

type putFileInput struct {
	FilePlace
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"Refuses, with 412, to replace a file."`
}

type status struct{ Status int }

func (a API) putFile(ctx context.Context, actor models.Actor, in *putFileInput) (*status, error) {
	if err := in.refuseCondition(); err != nil {
		return nil, err
	}
	replaced, err := a.Files.Put(ctx, actor, in.place, in.body, in.IfNoneMatch == "")
	switch {
	case errors.Is(err, files.ErrExists):
		return nil, newProblem(http.StatusPreconditionFailed, err.Error())
	case replaced:
		return &status{http.StatusOK}, err
	}
	return &status{http.StatusCreated}, err
}

func (a API) deleteFile(ctx context.Context, actor models.Actor, in *FilePlace) (*struct{}, error) {
	if err := in.refuseCondition(); err != nil {
		return nil, err
	}
	return nil, a.Files.Delete(ctx, actor, in.place)
}

type logInput struct {
	ID   string `path:"id"`
	Part string `query:"part" pattern:"^[0-9]{1,4}$" doc:"Default: the first in which anything runs."`
	Rank int    `query:"rank" minimum:"0" doc:"Which process of the part."`
}

func (a API) getLog(ctx context.Context, actor models.Actor, in *logInput) (*streamed, error) {
	var part *int
	if n, err := strconv.Atoi(in.Part); err == nil {
		part = &n
	}
	log, err := a.Files.Log(ctx, actor, id(in.ID), part, in.Rank)
	if err != nil {
		return nil, err
	}
	return answerWith(func(c echo.Context) error {
		defer log.Close()
		download.Log(c.Response(), c.Request(), log)
		return nil
	}), nil
}
