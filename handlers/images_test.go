package handlers_test

import (
	"bytes"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/jobs/drivers/local"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/booking"
	"github.com/berth-portal/berth/scheduler/booking/record"
	"github.com/berth-portal/berth/scheduler/features/agenda"
	"github.com/berth-portal/berth/scheduler/features/statements"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/schedulertest"
	"github.com/berth-portal/berth/scheduler/site"
)

// library is the pages about images, with a site that takes them.
type library struct {
	*testing.T
	*schedulertest.World
	pages   handlers.ImagePages
	server  *echo.Echo
	drivers map[models.Driver]site.Driver
}

func newLibrary(t *testing.T, sources string) *library {
	t.Parallel()
	w := schedulertest.New(t, schedulertest.Federation)
	w.Apply(`sites: [{name: lab, driver: local, local: {user: apps}, operators: lab-operator@example.org, hosts: [{names: "l[1-3]", cores: 2, memory: 2GiB}]}]`)
	w.Apply("communities: [{name: physics, admins: lead@example.org, members: [member@example.org, colleague@example.org]}]")
	l := &library{T: t, World: w, drivers: map[models.Driver]site.Driver{models.DriverLocal: local.Driver{Folder: t.TempDir()}}}
	var err error
	w.Disks.Sources, err = disks.ParseSources(sources)
	must.OK(l, err)
	l.pages = handlers.ImagePages{Images: images.New(w.Store, w.Calendar, w.Clock, w.Disks)}
	l.server, err = handlers.NewServer(handlers.Config{
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})), Now: w.Calendar.Now,
		Identify: func(next echo.HandlerFunc) echo.HandlerFunc { return next },
	})
	must.OK(l, err)
	l.pages.Mount(l.server)
	terms := contracts.New(w.Store, w.Calendar)
	handlers.ContractPages{Contracts: terms, Sites: l.Sites(), Statements: statements.New(w.Store, w.Calendar)}.Mount(l.server)
	handlers.BookingPages{
		Bookings: booking.New(w.Store, w.Calendar), Contracts: terms, Agenda: agenda.New(w.Store, w.Calendar), Images: l.pages.Images,
		Workflows: w.Workflows(), Waitlist: w.Waitlist(), Sharing: w.Sharing(), Sessions: w.Sessions(), Blocks: w.Blocks(), Instruments: w.Instruments(),
	}.Mount(l.server)
	return l
}

func (l *library) as(name string) *pagetest.Browser {
	if name == "" {
		return pagetest.New(l.T, l.server, models.Actor{})
	}
	return pagetest.New(l.T, l.server, l.Actor(name+"@example.org"))
}

// uploadForm encodes pairs of a field and a value in order, and gives the body and its type.
func uploadForm(fields ...string) (body, kind string) {
	var buffer bytes.Buffer
	form := multipart.NewWriter(&buffer)
	for i := 0; i < len(fields); i += 2 {
		if fields[i] == "file" {
			file, _ := form.CreateFormFile("file", "disk.img")
			_, _ = file.Write([]byte(fields[i+1]))
		} else {
			_ = form.WriteField(fields[i], fields[i+1])
		}
	}
	_ = form.Close()
	return buffer.String(), form.FormDataContentType()
}

func (l *library) upload(path string, fields ...string) *pagetest.Page {
	body, kind := uploadForm(fields...)
	return l.as("member").Send(http.MethodPost, path, body, "Content-Type", kind)
}

func (l *library) stage() {
	inventory, err := l.Sites().Status(l.Context(), models.System())
	must.OK(l, err)
	_, err = l.pages.Images.Stage(l.drivers, record.Evacuate)(l.Context(), inventory.SiteNamed("lab").ID)
	must.OK(l, err)
}

func (l *library) expectFiles(n int) {
	l.Helper()
	if files, _ := os.ReadDir(l.Disks.Path); len(files) != n {
		l.Errorf("the folder has %v, want %d files", files, n)
	}
}

func TestEveryImageRouteAnswersEveryRole(t *testing.T) {
	l := newLibrary(t, "http://127.0.0.1:1/")
	roles := []string{"", "newcomer", "other", "colleague", "lab-operator", "member", "lead", "operator"}
	// A stranger ends at the sign-in page, which this server lacks.
	const signIn = 0
	anyone, managers := []int{signIn, 200, 200, 200, 200, 200, 200, 200}, []int{signIn, 404, 404, 403, 404, 200, 200, 200}
	routes := map[string][]int{
		"GET /images":                  anyone,
		"GET /images/:name":            {signIn, 404, 404, 200, 404, 200, 200, 200},
		"GET /add-image":               {signIn, 403, 200, 200, 403, 200, 200, 200},
		"POST /add-image":              {signIn, 403, 422, 200, 403, 200, 200, 200},
		"GET /images/:name/add":        managers,
		"POST /images/:name/add":       managers,
		"GET /images/:name/edit":       managers,
		"POST /images/:name/edit":      managers,
		"POST /fetches/:id/drop":       {signIn, 404, 404, 404, 404, 200, 404, 200},
		"GET /sites/:name/images":      anyone,
		"POST /sites/:name/images":     {signIn, 403, 403, 403, 200, 403, 403, 200},
		"POST /contracts/:name/frozen": {signIn, 404, 404, 403, 404, 403, 200, 200},

		"GET /images/:name/versions/:number/delete":  managers,
		"POST /images/:name/versions/:number/delete": managers,
	}
	l.AddImage("public", diskstest.QCOW2("public"))
	own := echo.New()
	l.pages.Mount(own)
	for i, route := range own.Routes() {
		statuses, listed := routes[route.Method+" "+route.Path]
		if !listed {
			t.Errorf("%s %s has no expected answers", route.Method, route.Path)
		}
		for j, want := range statuses {
			name, member := "ours-"+models.ID(100*i+j).String(), l.Actor("member@example.org")
			spec := images.VersionSpec{Spec: images.Spec{Name: name, Community: "physics"}, Source: "http://127.0.0.1:1/disk"}
			_, _, err := l.pages.Images.AddVersion(t.Context(), member, spec, bytes.NewReader(diskstest.QCOW2("ours")))
			must.OK(l, err)
			fetches, err := l.pages.Images.Fetches(t.Context(), member)
			must.OK(l, err)
			if len(fetches) == 0 {
				must.OK(l, l.pages.Images.AskFetch(t.Context(), member, spec))
				fetches, _ = l.pages.Images.Fetches(t.Context(), member)
			}
			path := strings.NewReplacer("sites/:name", "sites/lab", "contracts/:name", "contracts/physics-silver", ":name", name, ":number", "1", ":id", fetches[0].ID.String()).Replace(route.Path)
			body, kind := "image=public@1&order=send", "application/x-www-form-urlencoded"
			if strings.Contains(path, "add") {
				body, kind = uploadForm("name", name+"-new", "community", "physics", "file", string(diskstest.QCOW2("new")))
			}
			got := l.as(roles[j]).Send(route.Method, path, body, "Content-Type", kind)
			if got.URL.Path == "/sign-in" {
				got.Status = signIn
			}
			if got.Status != want {
				t.Errorf("%s %s as %q: %d, want %d", route.Method, route.Path, roles[j], got.Status, want)
			}
		}
	}
}

func TestAnImageFromItsUploadToItsDeletion(t *testing.T) {
	l := newLibrary(t, "")
	first := diskstest.Raw("larger than any other request", 2<<20)
	l.upload("/add-image", "name", "ours", "community", "physics", "description", "<b>Tools</b>", "sha256", diskstest.Digest(first), "file", string(first)).
		Expect(http.StatusOK, "Added ours@1", "<b>Tools</b>", "raw, 2 MiB", diskstest.Digest(first)).
		Follow("Edit").Press("Save", "login", "debian").Expect(http.StatusOK, "Login debian")
	l.upload("/images/ours/add", "file", string(first)).Expect(http.StatusOK, "ours@1 already")
	l.as("lead").Get("/contracts/physics-silver").Press("Freeze").Expect(http.StatusOK, "Froze ours@1")
	l.upload("/images/ours/add", "file", string(diskstest.QCOW2("second"))).Expect(http.StatusOK, "Added ours@2", "Frozen in physics-silver")

	request := models.Request{Start: l.Calendar.Now().Add(models.Minute), Duration: models.Hour, Parts: []models.Part{{Site: "lab", Hosts: 2, Image: "ours"}}}
	b, err := booking.New(l.Store, l.Calendar).Book(t.Context(), l.Actor("member@example.org"), request, "")
	must.OK(l, err)
	l.as("member").Get("/bookings/"+b.ID.String()).Expect(http.StatusOK, "ours@1 2 MiB l[1-2] at lab waiting")
	l.stage()
	l.as("member").Get("/bookings/"+b.ID.String()).Expect(http.StatusOK, "l[1-2] at lab held")
	l.as("other").Get("/sites/lab/images").Expect(http.StatusOK, "Private or deleted", "2 MiB of 100 GiB").Lacks("ours@")
	l.as("other").Get("/images").Lacks("ours")
	l.as("lab-operator").Get("/sites/lab/images").Press("Remove").Expect(http.StatusConflict, "A booking needs ours@1 on l1")

	deletion := l.as("member").Get("/images/ours/versions/1/delete")
	deletion.Press("Delete").Expect(http.StatusConflict, "physics-silver has frozen ours@1")
	l.as("lead").Get("/contracts/physics-silver").Press("Unfreeze").Expect(http.StatusOK, "Unfroze ours@1")
	deletion.Press("Delete").Expect(http.StatusConflict, "needed by 1 booking")
	l.as("member").Send(http.MethodPost, "/bookings/"+b.ID.String()+"/cancel", "").Expect(http.StatusOK, "cancelled")
	deletion.Press("Delete").Expect(http.StatusOK, "Deleted image ours@1")
	l.stage()
	must.OK(l, l.pages.Images.Tidy(t.Context()))
	l.as("operator").Get("/sites/lab/images").Expect(http.StatusOK, "None yet")
	l.expectFiles(1)
}

func TestARefusedUploadNamesItsFieldAndLeavesNothing(t *testing.T) {
	l := newLibrary(t, "")
	good := string(diskstest.QCOW2("good"))
	for _, c := range []struct {
		field, want string
		fields      []string
	}{
		{"name", "cannot be used", []string{"name", "a b", "community", "physics", "file", good}},
		{"community", "only operators", []string{"name", "ours", "file", good}},
		{"file", "Choose a qcow2", []string{"name", "ours", "community", "physics"}},
		{"file", "cut short", []string{"name", "ours", "community", "physics", "file", good[:len(good)-1]}},
		{"file", "SHA-256 is", []string{"name", "ours", "community", "physics", "sha256", strings.Repeat("0", 64), "file", good}},
		{"file", "after all other fields", []string{"name", "ours", "community", "physics", "file", good, "sha256", strings.Repeat("0", 64)}},
	} {
		if got := l.upload("/add-image", c.fields...).Expect(http.StatusUnprocessableEntity).Message(c.field); !strings.Contains(got, c.want) {
			t.Errorf("%s says %q, want %q", c.field, got, c.want)
		}
	}
	// Whole sectors of a raw disk have arrived, so only the form's missing end tells.
	body, kind := uploadForm("name", "ours", "community", "physics", "file", string(diskstest.Raw("raw", 8192)))
	l.as("member").Send(http.MethodPost, "/add-image", body[:strings.LastIndex(body, "\r\n--")-4096], "Content-Type", kind).Expect(http.StatusUnprocessableEntity, "cut short")
	l.expectFiles(0)
}

func TestAWorkerFetchesFromAnAllowedAddress(t *testing.T) {
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(map[string][]byte{"/public/disk": diskstest.QCOW2("fetched"), "/public/": []byte("<!DOCTYPE html><title>Index</title>")}[r.URL.Path])
	}))
	defer source.Close()
	l := newLibrary(t, source.URL+"/public/")
	ask := func(name, path string) *pagetest.Page {
		return l.upload("/add-image", "name", name, "community", "physics", "address", source.URL+path)
	}
	ask("outside", "/private/disk").Expect(http.StatusUnprocessableEntity, "not on the portal's list")
	ask("index", "/public/").Expect(http.StatusOK, "A worker will fetch it", "waiting")
	ask("fetched", "/public/disk?signature=secret").Expect(http.StatusOK).Lacks("secret")
	must.OK(l, l.pages.Images.Fetch(t.Context()))
	l.as("member").Get("/images").Expect(http.StatusOK, "The file is an HTML page").Press("Dismiss").Lacks("Fetches").
		Follow("fetched").Expect(http.StatusOK, "fetched@1", "/public/disk").Lacks("secret")
	l.expectFiles(1)
}
