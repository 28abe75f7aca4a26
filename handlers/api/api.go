// Package api serves the JSON API and its OpenAPI description. It calls the same services as the
// pages, and answers in the shapes of package wire. It knows no rules, and accepts no cookie.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/handlers/auth"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/blocks"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/features/files"
	"github.com/berth-portal/berth/scheduler/features/instruments"
	"github.com/berth-portal/berth/scheduler/features/links"
	"github.com/berth-portal/berth/scheduler/features/maintenance"
	"github.com/berth-portal/berth/scheduler/features/outages"
	"github.com/berth-portal/berth/scheduler/features/queues"
	"github.com/berth-portal/berth/scheduler/features/sessions"
	"github.com/berth-portal/berth/scheduler/features/sharing"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/features/waitlist"
	"github.com/berth-portal/berth/scheduler/features/workflows"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
)

const (
	prefix = "/api/v1"
	// maxBody is far above the largest booking request, and below the server's own limit.
	maxBody = 256 << 10
)

// API is version 1 of the API.
type API struct {
	Access      *access.Service
	Bookings    *booking.Service
	Workflows   *workflows.Service
	Waitlist    *waitlist.Service
	Sharing     *sharing.Service
	Sessions    *sessions.Service
	Blocks      *blocks.Service
	Instruments *instruments.Service
	Links       *links.Service
	Files       *files.Service
	Queues      *queues.Service
	Maintenance *maintenance.Service
	Sites       *sites.Service
	Contracts   *contracts.Service
	Images      *images.Service
	Datasets    *datasets.Service
	Feeds       *feeds.Service
	Statements  *statements.Service
	Usage       *usage.Service
	Outages     *outages.Service
	Agenda      *agenda.Service
	Now         func() models.Time
	Log         *slog.Logger
	PublicURL   string
}

// Mount adds the routes. The server must also use Identify and WriteError.
func (a API) Mount(e *echo.Echo) {
	r := router{humaecho.NewV4WithGroup(e, e.Group(prefix), a.config()), a.Log, a.subjects()}
	r.UseMiddleware(r.requireToken, r.refuseFalseDryRun, alwaysJSON)

	route(r, "POST /offers", "find-offers", "Find slots that would work, earliest first", a.findOffers, changesNothing)
	route(r, "POST /bookings", "create-booking", "Book, all or nothing", a.createBooking, created)
	route(r, "GET /bookings", "list-bookings", "List the bookings of your communities, in the order made", a.listBookings, streams[wire.BookingList](r))
	route(r, "GET /bookings/{id}", "get-booking", "Read a booking", a.getBooking)
	route(r, "PATCH /bookings/{id}", "amend-booking", "Rename, move, extend, shorten or freeze a booking", a.amendBooking)
	route(r, "DELETE /bookings/{id}", "cancel-booking", "Cancel a booking, or release it early", a.cancelBooking)
	route(r, "PATCH /bookings/{id}/sharing", "share-booking", "Set a booking's description, meeting link, co-owners or attendees", a.shareBooking)
	route(r, "PUT /bookings/{id}/owner", "hand-over-booking", "Offer a booking to another member, accept it, or as an admin hand it over", a.handOverBooking)
	route(r, "DELETE /bookings/{id}/hand-over", "drop-hand-over", "Decline or withdraw the offer to take a booking over", a.dropHandOver)
	route(r, "PUT /bookings/{id}/workers", "resize-session", "Add workers to a running session, or drop some", a.resizeBooking)
	route(r, "POST /bookings/{id}/links/{name}", "open-link", "Get an address that opens a session's notebook or dashboard, once", a.openLink)
	route(r, "GET /bookings/{id}/events", "list-events", "List what has happened to a booking", a.listEvents)
	route(r, "GET /bookings/{id}/processes", "list-processes", "List a booking's processes, with their output", a.listProcesses)
	route(r, "POST /workflows/offers", "find-workflow-offer", "Find when a workflow would run, and its cost", a.findWorkflowOffer, changesNothing)
	route(r, "POST /workflows", "create-workflow", "Book or queue a workflow or a sweep, all or nothing", a.createWorkflow, created)
	route(r, "GET /workflows", "list-workflows", "List the workflows of your communities, the latest first", a.listWorkflows)
	route(r, "GET /workflows/{id}", "get-workflow", "Read a workflow, with its bookings", a.getWorkflow)
	route(r, "DELETE /workflows/{id}", "cancel-workflow", "Cancel, or release, all of a workflow that is not over", a.cancelWorkflow)
	route(r, "POST /waiting-list", "join-waiting-list", "Wait for a request that does not fit now", a.joinWaitingList, created)
	route(r, "GET /waiting-list", "list-waits", "List your entries: the open ones, then those of the last 30 days", a.listWaits)
	route(r, "GET /waiting-list/{id}", "get-wait", "Read one of your entries", a.getWait)
	route(r, "POST /waiting-list/{id}/booking", "book-wait", "Book an entry that is free", a.bookWait, created)
	route(r, "DELETE /waiting-list/{id}", "withdraw-wait", "Leave the waiting list", a.withdrawWait)
	route(r, "GET /contracts", "list-contracts", "List the contracts that you can book with", a.listContracts)
	route(r, "GET /contracts/{name}", "get-contract", "Read a contract and its balances", a.getContract)
	route(r, "GET /sites", "list-sites", "List the sites and their classes of host", a.listSites)
	route(r, "GET /pools", "list-pools", "List the licences, instruments and links", a.listPools)
	route(r, "POST /maintenance", "plan-maintenance", "Take hosts, a site or some of a pool out of use", a.planMaintenance, created, takesDryRun[wire.MaintenanceAnswer](r))
	route(r, "GET /maintenance", "list-maintenance", "List maintenance, the soonest first", a.listMaintenance)
	route(r, "PUT /maintenance/{id}", "change-maintenance", "Give maintenance other hosts, times or words", a.changeMaintenance)
	route(r, "GET /maintenance/{id}", "get-maintenance", "Read maintenance, and whether its cluster is closed", a.getMaintenance)
	route(r, "DELETE /maintenance/{id}", "remove-maintenance", "Call maintenance off, or end it now", a.removeMaintenance, noContent)
	route(r, "GET /images", "list-images", "List the images that you can see, with their versions", a.listImages)
	route(r, "GET /images/{name}", "get-image", "Read an image, with its versions", a.getImage)
	route(r, "PUT /images/{name}", "put-image", "Upload an image, or its next version", a.uploadImage, takesFile)
	route(r, "POST /images/{name}", "post-image", "The same as PUT", a.uploadImage, takesFile)
	route(r, "POST /bookings/{id}/image", "save-machine", "Have a machine saved as an image, or as its next version", a.saveMachine, accepted)
	route(r, "GET /fetches", "list-fetches", "List the images that are on their way into the catalogue, or have failed", a.listFetches)
	route(r, "GET /fetches/{id}", "get-fetch", "Read one. It is gone once it has succeeded", a.getFetch)
	route(r, "DELETE /fetches/{id}", "drop-fetch", "Stop a fetch, or dismiss one that has failed", a.dropFetch, noContent)
	route(r, "DELETE /images/{name}/versions/{number}", "delete-image-version", "Take a version out of the catalogue", a.deleteVersion, noContent)
	route(r, "PUT /contracts/{name}/frozen/{image}", "freeze-image", "Give a contract's later bookings one version of an image", a.freezeImage(false), noContent)
	route(r, "DELETE /contracts/{name}/frozen/{image}", "unfreeze-image", "Give them its latest version again", a.freezeImage(true), noContent)
	route(r, "GET /datasets", "list-datasets", "List the datasets that you can see, with their replicas and staged copies", a.listDatasets)
	route(r, "POST /datasets", "add-dataset", "Add a dataset, with its first replica", a.addDataset, created)
	route(r, "GET /datasets/{name}", "get-dataset", "Read a dataset", a.getDataset)
	route(r, "PUT /datasets/{name}", "edit-dataset", "Replace all of a dataset but its replicas", a.editDataset)
	route(r, "DELETE /datasets/{name}", "remove-dataset", "Take a dataset out of the catalogue", a.removeDataset)
	route(r, "PUT /datasets/{name}/replicas/{site}", "put-replica", "Add a replica, or give it another path", a.putReplica)
	route(r, "DELETE /datasets/{name}/replicas/{site}", "remove-replica", "Take a replica out of the catalogue", a.removeReplica)
	route(r, "GET /applications", "list-applications", "List what a booking can run", a.listApplications)
	route(r, "GET /me", "get-me", "Read who you are, your roles and your feed's address", a.getMe)
	route(r, "GET /capacity", "get-capacity", "Read how much of each class and pool is free, step by step", a.getCapacity)
	route(r, "GET /audit", "list-audit", "List who changed what, the latest first", a.listAudit)
	a.mountMembers(r)
	a.mountJoining(r)
	a.mountQuotas(r)
	a.mountMoney(r)
	a.mountNegotiation(r)
	a.mountOutages(r)
	a.mountFiles(r)
	a.mountBlocks(r)
	a.mountInstruments(r)

	// huma describes its own errors, which asProblem replaces.
	schemas := r.OpenAPI().Components.Schemas.Map()
	delete(schemas, "ErrorModel")
	delete(schemas, "ErrorDetail")
	description := sync.OnceValues(r.OpenAPI().MarshalJSON)
	e.GET(prefix+"/openapi.json", func(c echo.Context) error {
		body, err := description()
		if err != nil {
			return err
		}
		return c.JSONBlob(http.StatusOK, body)
	})
}

func (a API) config() huma.Config {
	config := huma.DefaultConfig("Berth", "1")
	config.Info.Description = "Book clusters, clouds, licences and instruments on one calendar. Make a token on your profile page."
	config.Servers = []*huma.Server{{URL: a.PublicURL + prefix}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	// huma's own pages load from a CDN, and its hook adds a $schema field to every answer.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Formats = map[string]huma.Format{echo.MIMEApplicationJSON: jsonFormat(), "json": jsonFormat()}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[wire.PoolAmounts](), reflect.TypeFor[poolAmounts]())
	config.Transformers = []huma.Transformer{asProblem, addETag}
	return config
}

type router struct {
	huma.API
	log      *slog.Logger
	subjects []subject
}

func created(op *huma.Operation) { op.DefaultStatus = http.StatusCreated }

func accepted(op *huma.Operation) { op.DefaultStatus = http.StatusAccepted }

func noContent(op *huma.Operation) { op.DefaultStatus = http.StatusNoContent }

// takesDryRun describes the answer of an operation that creates nothing when it is only tried.
func takesDryRun[Body any](r router) func(*huma.Operation) {
	return alsoAnswers[Body](r, http.StatusOK, "What would happen, for a dry run")
}

// alsoAnswers describes a second status of success.
func alsoAnswers[Body any](r router, status int, meaning string) func(*huma.Operation) {
	return func(op *huma.Operation) {
		op.Responses[strconv.Itoa(status)] = &huma.Response{Description: meaning, Content: map[string]*huma.MediaType{
			echo.MIMEApplicationJSON: {Schema: r.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")},
		}}
	}
}

// route adds an operation, such as "GET /me", whose errors are the services'.
func route[In, Out any](r router, pattern, id, summary string, handle func(context.Context, models.Actor, *In) (*Out, error), options ...func(*huma.Operation)) {
	method, path, _ := strings.Cut(pattern, " ")
	failure := &huma.Response{Description: "What went wrong", Content: map[string]*huma.MediaType{
		wire.ProblemType: {Schema: r.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[wire.Problem](), true, "")},
	}}
	op := huma.Operation{
		Method: method, Path: path, OperationID: id, Summary: summary,
		DefaultStatus: http.StatusOK, MaxBodyBytes: maxBody, Responses: map[string]*huma.Response{"default": failure},
	}
	for _, option := range options {
		option(&op)
	}
	r.acceptIfMatch(&op)
	describeETag[Out](&op)
	huma.Register(r.API, op, func(ctx context.Context, in *In) (*Out, error) {
		var out *Out
		err := admitToken(auth.Actor(ctx), &op, in)
		if err == nil {
			ctx, err = conditionally(ctx, auth.Actor(ctx))
		}
		if err == nil {
			out, err = handle(ctx, auth.Actor(ctx), in)
		}
		if err == nil {
			return out, nil
		}
		p := problemOf(err)
		if p.Status == http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
			r.log.ErrorContext(ctx, "request failed", "method", method, "route", prefix+path, "error", err)
		}
		return nil, p
	})
}
