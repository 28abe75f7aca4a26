package handlers_test

import (
	"bytes"
	"encoding/base64"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers"
	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/access"
	"github.com/berth-portal/berth/scheduler/features/feeds"
	"github.com/berth-portal/berth/scheduler/features/usage"
	"github.com/berth-portal/berth/scheduler/formats/sheet"
)

const (
	northHosts     = "/sites/north/hosts"
	physicsMembers = "/communities/physics/members"
)

func newImportPortal(t *testing.T) *researchPortal {
	p := newUsagePortal(t)
	handlers.ImportPages{Instruments: p.Instruments(), Sites: p.Sites(), Usage: usage.New(p.Store, p.Calendar)}.Mount(p.server)
	// An import ends on a page of one of these.
	handlers.Members{Access: access.New(p.Store, p.Clock), Feeds: feeds.New(p.Store, p.Calendar)}.Mount(p.server)
	inventoryPages(p.World).Mount(p.server)
	return p
}

func (p *researchPortal) preview(who, path, file string) *pagetest.Page {
	p.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", "file.csv") // A buffer takes whatever it is given.
	_, _ = part.Write([]byte(file))
	_ = form.Close()
	return p.as(who).Send(http.MethodPost, path+"/import", body.String(), "Content-Type", form.FormDataContentType())
}

func TestHostsArePreviewedAndThenImported(t *testing.T) {
	p := newImportPortal(t)
	p.book("member", "what=hosts/north&count=8&duration=2h&start=2027-03-02T10:00&name=Wing")
	// The padding takes the file past the limit of other forms.
	file := "name;cores;memory;rack\nn01;16;128GiB;<b>\nx[1-3];8;16GiB;" + strings.Repeat("x", 2<<20)
	preview := p.preview("north-operator", northHosts, file).Expect(http.StatusOK,
		"This would add 3 hosts and change 1", "cores from 32 to 16", "x[1-3]", "leaves them out: rack", "Bookings that would no longer fit", "Wing")
	p.as("north-operator").Get(northHosts+"/export").Expect(http.StatusOK, "n01,32,128GiB").Lacks("x1")
	preview.Press("Import").Expect(http.StatusOK, "Added 3 hosts and changed 1")
	p.as("north-operator").Get(northHosts+"/import").Follow("Download").Expect(http.StatusOK, "n01,16,128GiB", "x3,8,16GiB")
	preview.Press("Import").Expect(http.StatusOK, "Nothing to change")
}

func TestAnImportThatIsNoLongerAsPreviewedAsksAgain(t *testing.T) {
	p := newImportPortal(t)
	preview := p.preview("operator", northHosts, "name,cores,memory\nx1,8,16GiB")
	p.Apply("sites: [{name: north, driver: manual, hosts: [{names: x1, cores: 64, memory: 16GiB}]}]")
	again := preview.Press("Import").Expect(http.StatusConflict, "have changed since the preview", "cores from 64 to 8")
	p.as("operator").Get(northHosts+"/export").Expect(http.StatusOK, "x1,64")
	again.Press("Import").Expect(http.StatusOK, "changed 1")
}

func TestMembersArePreviewedWithTheBookingsThatWouldBeOver(t *testing.T) {
	p := newImportPortal(t)
	p.book("member", twoAtSouth+"&name=First")
	for _, file := range []string{"email,ends\nmember@example.org,2027-03-02", "email,cores\nmember@example.org,16"} {
		p.preview("lead", physicsMembers, file).Expect(http.StatusOK, "would no longer fit", "First")
	}
	p.preview("lead", physicsMembers, "email,cores\nmember@example.org,32\nnew@example.org,").Lacks("no longer fit").
		Press("Import").Expect(http.StatusOK, "Added 1 member and changed 1", "new@example.org")
	p.as("member").Get("/book?"+twoAtSouth).Expect(http.StatusOK, "cores in the quota: this needs 32, and can have none.", "set by lead@example.org")
}

func TestAWrongFileComesBackWithItsFaults(t *testing.T) {
	p := newImportPortal(t)
	p.preview("operator", northHosts, "name,cores,memory\na,1,1\nb,x,1GiB").Expect(http.StatusUnprocessableEntity, "Mend the 2 faults", "row 2, memory", "row 3, cores")
	p.preview("lead", physicsMembers, strings.Repeat(" ", int(sheet.MaxSize+models.MiB))).Expect(http.StatusUnprocessableEntity, "The file is larger than 16MiB")
	p.as("lead").Send(http.MethodPost, physicsMembers+"/import/confirm", "file=***").Expect(http.StatusBadRequest)
}

func TestEveryImportRouteAsEveryRole(t *testing.T) {
	p := newImportPortal(t)
	roles := [...]string{"", "other", "member", "lead", "north-operator", "operator"}
	const file = "name,cores,memory,email\nx1,8,16GiB,new@example.org"
	for path, want := range map[string][len(roles)]int{
		northHosts:                     {401, 403, 403, 403, 200, 200},
		"/sites/south/hosts":           {401, 403, 403, 403, 403, 200},
		"/sites/nowhere/hosts":         {401, 403, 403, 403, 404, 404},
		physicsMembers:                 {401, 403, 403, 200, 403, 200},
		"/communities/biology/members": {401, 403, 403, 403, 403, 200},
	} {
		for i, role := range roles {
			for _, page := range []*pagetest.Page{
				p.as(role).Get(path + "/export"), p.as(role).Get(path + "/import"), p.preview(role, path, file),
				p.as(role).Send(http.MethodPost, path+"/import/confirm", "file="+base64.RawURLEncoding.EncodeToString([]byte(file))),
			} {
				if page.Status != want[i] {
					t.Errorf("%s as %q: %d, want %d", page.URL, role, page.Status, want[i])
				}
			}
		}
	}
}
