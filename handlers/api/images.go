package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/display"
	"github.com/berth-portal/berth/scheduler/inventory/images"
)

type image struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Community   string         `json:"community,omitempty" doc:"Left out for a public image."`
	Classes     []string       `json:"classes,omitempty" doc:"The only classes that it runs on."`
	Licence     string         `json:"licence,omitempty" doc:"The pool of which a booking holds a seat for each host or instance."`
	Login       string         `json:"login,omitempty"`
	Versions    []imageVersion `json:"versions" nullable:"false" doc:"The oldest first."`
}

type imageVersion struct {
	Name     string    `json:"name" example:"debian@2" doc:"What a part's image is, to get exactly this version."`
	SHA256   string    `json:"sha256"`
	Format   string    `json:"format" enum:"qcow2,raw"`
	Size     int64     `json:"size" doc:"The file's, in bytes."`
	DiskSize int64     `json:"disk_size" doc:"The disk's as a guest sees it, in bytes."`
	Added    time.Time `json:"added"`
}

func imageVersionOf(v *models.ImageVersion) imageVersion {
	return imageVersion{v.String(), v.Digest, string(v.Format), int64(v.Size), int64(v.DiskSize), v.AddedAt.UTC()}
}

func (a API) listImages(ctx context.Context, actor models.Actor, _ *struct{}) (*answer[wire.List[image]], error) {
	list, err := a.Images.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	return replyList(list.Seen, nil, func(i *models.Image) image { return imageOf(list, i) })
}

func imageOf(list *display.ImageList, i *models.Image) image {
	return image{i.Name, i.Description, list.CommunityOf(i), i.Classes, i.Licence, i.Login, wire.Each(i.Versions, imageVersionOf)}
}

type imageInput struct {
	Name string `path:"name"`
}

func (a API) getImage(ctx context.Context, actor models.Actor, in *imageInput) (*answer[image], error) {
	list, err := a.Images.List(ctx, actor)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list.Seen, func(seen models.Image) bool { return seen.Name == in.Name })
	if i < 0 {
		return nil, models.ErrNotFound
	}
	return &answer[image]{imageOf(list, &list.Seen[i])}, nil
}

type upload struct {
	Name        string   `path:"name"`
	SHA256      string   `query:"sha256" doc:"The digest that the file must have."`
	Community   string   `query:"community" doc:"Whose a new image is. Only operators may leave it out, which makes it public."`
	Description string   `query:"description"`
	Classes     []string `query:"classes"`
	Licence     string   `query:"licence"`
	Login       string   `query:"login"`

	content io.Reader
	asForm  bool
}

// Resolve takes the body unread, so that it is streamed.
func (u *upload) Resolve(ctx huma.Context) []error {
	u.content = ctx.BodyReader()
	ctx.EachHeader(func(name, value string) {
		u.asForm = u.asForm || name == echo.HeaderContentType && strings.HasPrefix(value, "multipart/")
	})
	return nil
}

// takesFile also refuses unknown parameters, since a mistyped sha256 would otherwise check nothing.
func takesFile(op *huma.Operation) {
	op.DefaultStatus, op.RejectUnknownQueryParameters = http.StatusCreated, true
	op.Description = "The body is the qcow2 or raw file itself. If that is the latest version already, the answer is 200 and nothing changes."
	op.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{echo.MIMEOctetStream: {}}}
}

type uploaded struct {
	Status int
	Body   imageVersion
}

func (a API) uploadImage(ctx context.Context, actor models.Actor, u *upload) (*uploaded, error) {
	if u.asForm {
		return nil, models.InvalidField("file", "send the file itself as the body, as curl -T does, not in a form")
	}
	version, report, err := a.Images.AddVersion(ctx, actor, images.VersionSpec{SHA256: u.SHA256, Spec: images.Spec{
		Name: u.Name, Description: u.Description, Community: u.Community, Classes: u.Classes, Licence: u.Licence, Login: u.Login,
	}}, u.content)
	if err != nil {
		return nil, err
	}
	if len(report.Changes) == 0 {
		return &uploaded{http.StatusOK, imageVersionOf(version)}, nil
	}
	return &uploaded{http.StatusCreated, imageVersionOf(version)}, nil
}

type imageVersionInput struct {
	Name   string `path:"name"`
	Number string `path:"number"`
}

func (a API) deleteVersion(ctx context.Context, actor models.Actor, in *imageVersionInput) (*struct{}, error) {
	_, err := a.Images.DeleteVersion(ctx, actor, in.Name+"@"+in.Number)
	return new(struct{}), err
}

type frozenInput struct {
	Name  string `path:"name"`
	Image string `path:"image" doc:"Such as debian@2, or debian for the version that it gets now."`
}

func (a API) freezeImage(undo bool) func(context.Context, models.Actor, *frozenInput) (*struct{}, error) {
	return func(ctx context.Context, actor models.Actor, in *frozenInput) (*struct{}, error) {
		_, err := a.Images.LockVersion(ctx, actor, in.Name, in.Image, undo)
		return new(struct{}), err
	}
}
