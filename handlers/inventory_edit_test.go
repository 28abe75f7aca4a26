package handlers_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/views"
)

func TestAnOperatorBuildsASite(t *testing.T) {
	c := newConsole(t)
	added := c.post("/operate/sites/new", "name=east&description=<b>New</b>&time_zone=Asia/Tokyo&boot_time=5m&driver=local&local.user=root").
		want(http.StatusSeeOther, "Added site east")
	if page := c.get(added.location).want(http.StatusOK, "No hosts yet", "Manual:", "5 min", "Asia/Tokyo"); strings.Contains(page.text, "<b>New") {
		t.Error("the description was shown as markup")
	}
	c.post("/sites/east/hosts/add", "names=e[001-120]&cores=8&memory=32GiB&labels=ssd,+ib").want(http.StatusSeeOther, "Added 120 hosts at east")
	c.get("/sites/east").want(http.StatusOK, "e[001-120]", "120 of 120", "ib, ssd", ">e050<", "!>e051<", "Rows 1 to 50 of")
	c.get("/sites/east?page=99").want(http.StatusOK, "!>e100<", ">e101<", ">e120<", "Rows 101 to")

	c.get("/sites/east/hosts/edit?host=e007").want(http.StatusOK, `value="e007"`, `value="32GiB"`, `value="ib, ssd"`)
	c.post("/sites/east/hosts/edit", "names=e007&cores=8&memory=64GiB").want(http.StatusSeeOther, "Changed 1 host")
	c.get("/sites/east/hosts/edit?class=8c-32GiB").want(http.StatusOK, `value="e[001-006,008-120]"`)

	c.post("/sites/east/hosts/remove", "names=e[007-120]").want(http.StatusSeeOther, "Retired 114 hosts")
	c.get("/sites/east").want(http.StatusOK, "6 of 6", "!e007")
	c.post("/sites/east/hosts/add", "names=e007&cores=8&memory=32GiB&labels=ib+ssd").want(http.StatusSeeOther)
	c.get("/sites/east").want(http.StatusOK, "e[001-007]")

	c.actor = c.Actor("member@example.org")
	c.get("/sites/east").want(http.StatusOK, "/book?what=hosts%2Feast", "/calendar?site=east", "!/edit", "!/hosts/", "!/maintenance/new")
}

func TestAPageCannotChangeWhatASiteRuns(t *testing.T) {
	c := newConsole(t)
	c.Apply("sites: [{name: bench, driver: local, local: {user: apps, worker: one}}]")
	c.post("/sites/bench/edit", "name=north&description=Mine&driver=manual&local.user=root&local.worker=two").want(http.StatusSeeOther)
	report := c.Apply("sites: [{name: bench, description: Mine, driver: local, local: {user: apps, worker: one}}]")
	if len(report.Changes) > 0 {
		t.Errorf("the page changed more than the description: %v", report.Changes)
	}
}

func TestAnOperatorChoosesASitesQueue(t *testing.T) {
	c := newConsole(t)
	c.post("/sites/north/edit", "queue=best&uplink=10GB").wantWrong("queue uplink")
	c.post("/sites/north/edit", "queue=joint&uplink=10Gb/s").want(http.StatusSeeOther)
	c.get("/sites/north").want(http.StatusOK, "place work together", "10Gb/s")
	c.get("/sites/north/edit").want(http.StatusOK, `value="joint" selected`, `value="10Gb/s"`)
	c.post("/sites/north/edit", "queue=easy&uplink=").want(http.StatusSeeOther)
	c.get("/sites/north").want(http.StatusOK, "<code>easy", "!10Gb/s")
}

func TestABadInventoryFormComesBackWithItsValues(t *testing.T) {
	c := newConsole(t)
	before := c.version()
	for _, f := range []struct{ path, form, wrong, kept string }{
		{"/operate/sites/new", "name=north&time_zone=Berlin&boot_time=soon&description=Kept", "name time_zone boot_time", ">Kept<"},
		{"/operate/sites/new", "name=a%00&description=%FF", "name description", ""},
		{"/sites/north/hosts/add", "names=n[08-09]&cores=0&memory=16&gpu_model=A100", "names cores memory gpus", "Leave out n08, which north"},
		{"/sites/north/hosts/add", "names=x[1-999999999]&cores=1&memory=1GiB&labels=%00", "names labels", `value="x[1-999999999]"`},
		{"/sites/north/hosts/edit", "names=n1,s01&cores=1&memory=1GiB", "names", "no n1,s01 at north"},
		{"/sites/north/hosts/remove", "names=n[01-", "names", `value="n[01-"`},
		{"/operate/pools/new", "name=solver&kind=other&size=1.5&site=west", "name kind size site", `value="1.5"`},
		{"/operate/communities/new", "name=physics&contact=" + strings.Repeat("a", 2001), "name contact", `value="physics"`},
		{"/operate/communities/new", "name=%00", "name", ""},
		{"/maintenance/new", "site=north&hosts=n99&start=soon&end=2027-01-01T00:00", "hosts start end reason", `value="n99"`},
		{"/maintenance/new", "pool=solver&amount=11" + tomorrowMorning, "amount", `value="Firmware"`},
		{"/maintenance/new", "site=west" + tomorrowMorning, "site", ""},
	} {
		c.post(f.path, f.form).wantWrong(f.wrong).want(http.StatusUnprocessableEntity, f.kept)
	}
	if c.version() != before {
		t.Error("a bad form changed something")
	}
}

func TestWhatIsBookedCannotBeRemoved(t *testing.T) {
	c := newConsole(t)
	b := c.book("Wing test", map[string]int{"solver": 1}, models.Part{Site: "south", Hosts: 1})
	c.post("/sites/south/hosts/remove", "names=s[01-04]").want(http.StatusConflict, "s[01-04] cannot be removed", "Wing test", "member@example.org")
	c.post("/pools/solver/remove", "").want(http.StatusConflict, "Wing test")
	c.get("/sites/south").want(http.StatusOK, "4 of 4")

	c.Clock.Advance((2 * models.Day).Duration())
	c.post("/sites/south/hosts/remove", "names=s[01-04]").want(http.StatusSeeOther)
	c.post("/pools/solver/remove", "").want(http.StatusSeeOther)
	c.post("/pools/wind-tunnel/remove", "").want(http.StatusSeeOther, "Removed pool wind-tunnel")
	c.get("/pools").want(http.StatusOK, "solver", "retired", "!wind-tunnel")
	if past, err := c.pages.Bookings.Get(t.Context(), c.actor, b.ID); err != nil || len(past.Seating[0].Hosts) != 1 {
		t.Errorf("the past booking no longer names its host: %+v, %v", past, err)
	}
	c.wantNoBreach()
}

func TestLoweringALimitListsWhatIsBooked(t *testing.T) {
	c := newConsole(t)
	b := c.book("Wing test", map[string]int{"solver": 8}, models.Part{Site: "south", Hosts: 4, Size: models.Size{Cores: 16}})
	c.post("/pools/solver/edit", "kind=licence&size=8").want(http.StatusSeeOther, "size from 10 to 8")
	c.post("/pools/solver/edit", "kind=licence&size=7").want(http.StatusOK, "Pool solver was lowered to 7", "Wing test")
	c.post("/sites/south/hosts/edit", "names=s01&cores=8&memory=64GiB").want(http.StatusOK, "s01 at south became smaller", "Wing test")
	if history, err := c.pages.Bookings.History(t.Context(), c.actor, b.ID); err != nil || len(history) != 3 {
		t.Errorf("the booking's history should tell of each: %+v, %v", history, err)
	}
	c.wantNoBreach()
}

// asShown gives what a browser would send for the page's form, untouched.
func asShown(page string) string {
	values := url.Values{}
	for _, pattern := range []string{
		`<input type="[\w-]+" value="(?P<value>[^"]*)"[^>]* name="(?P<name>[^"]+)"`,
		`<input type="hidden" name="(?P<name>[^"]+)" value="(?P<value>[^"]*)"`,
		`<input type="checkbox" name="(?P<name>[^"]+)" checked`,
		`<textarea[^>]* name="(?P<name>[^"]+)"[^>]*>(?P<value>[^<]*)`,
		`<select[^>]* name="(?P<name>[^"]+)".*?<option value="(?P<value>[^"]*)" selected`,
	} {
		field := regexp.MustCompile(pattern)
		for _, match := range field.FindAllStringSubmatch(page, -1) {
			value := "on"
			if i := field.SubexpIndex("value"); i > 0 {
				value = strings.ReplaceAll(html.UnescapeString(match[i]), "\n", "\r\n")
			}
			values.Set(match[field.SubexpIndex("name")], value)
		}
	}
	return values.Encode()
}

func TestSavingAFormUntouchedChangesNothing(t *testing.T) {
	c := newConsole(t)
	c.Apply(`
sites: [{name: east, description: "Two\nlines", time_zone: Asia/Tokyo, boot_time: 90s,
  hosts: [{names: "e[1-3]", cores: 2, memory: 16000MiB, gpus: 1, gpu_model: L4, cpu_model: EPYC 9654, labels: [ib, ssd]}]}]
communities: [{name: optics, description: Light, contact: Ask}]`)
	for _, path := range []string{
		"/sites/east/edit", "/sites/east/hosts/edit?class=2c-16000MiB-1xL4", "/pools/solver/edit", "/pools/wind-tunnel/edit",
		"/operate/communities/optics/edit",
	} {
		c.post(path, asShown(c.get(path).text)).want(http.StatusSeeOther, "Nothing was different")
	}
}

func TestMaintenanceIsPreviewedSavedAndRemoved(t *testing.T) {
	c := newConsole(t)
	movable := c.book("Movable", nil, models.Part{Site: "north", Hosts: 1})
	c.book("Immovable", nil, models.Part{Site: "north", Hosts: 2, Size: models.Size{GPUs: 1}})
	c.actor = c.Actor("north-operator@example.org")
	c.get("/maintenance/new").want(http.StatusOK, "!Save this", "!south")

	before := c.version()
	preview := c.get("/maintenance/new?site=north&hosts=g1,"+movable.Seating[0].Hosts[0]+tomorrowMorning).
		want(http.StatusOK, "1 booking would be stranded", "Immovable", "1 booking would get other hosts", "Movable")
	if c.version() != before {
		t.Error("the preview changed something")
	}
	saved := c.post("/maintenance/new", asShown(preview.text)).want(http.StatusSeeOther, "1 booking moved out of its way, 1 stranded")
	c.get(saved.location).want(http.StatusOK, "1 stranded booking", "Immovable", "Movable")
	path, _, _ := strings.Cut(saved.location, "?")
	c.get(path).want(http.StatusOK, "Immovable", "!Movable")
	c.get("/maintenance").want(http.StatusOK, "Firmware", "1 stranded")
	c.wantNoBreach()

	c.actor = c.Actor("other@example.org")
	c.get("/sites/north").want(http.StatusOK, "Firmware", "!stranded")
	c.get("/sites/south").want(http.StatusOK, "!Firmware")
	c.get(saved.location).want(http.StatusOK, "Firmware", "!ovable", "!Call it off")

	c.actor = c.Actor("north-operator@example.org")
	c.post(path+"/remove", "").want(http.StatusSeeOther)
	c.get("/maintenance").want(http.StatusOK, "None is planned")
}

func TestMaintenanceIsEditedAndKeepsItsPageWhenItIsOver(t *testing.T) {
	c := newConsole(t)
	c.book("Immovable", nil, models.Part{Site: "north", Hosts: 2, Size: models.Size{GPUs: 1}})
	first := c.get("/maintenance/new?site=north"+tomorrowMorning).want(http.StatusOK, "will not be charged")
	here := c.post("/maintenance/new", asShown(first.text)).want(http.StatusSeeOther).location

	edit := strings.Replace(asShown(c.get(here+"/edit").text), "reason=Firmware", "reason=Cooling", 1)
	preview := c.post(here+"/edit", edit+"&"+views.PreviewButton+"=yes").want(http.StatusOK, "Not saved yet: Cooling", "Immovable")
	c.get(here).want(http.StatusOK, "Firmware")
	c.post(here+"/edit", asShown(preview.text)).want(http.StatusSeeOther)
	c.get("/maintenance").want(http.StatusOK, "Cooling", "!Firmware")

	c.Clock.Advance(3 * models.Day.Duration())
	c.get(here).want(http.StatusOK, "Cooling", "!Call it off")
	c.get("/maintenance").want(http.StatusOK, "None is planned")
	c.get("/maintenance?past=year").want(http.StatusOK, "Cooling")
}

func TestMaintenanceOnSomeOfAPool(t *testing.T) {
	c := newConsole(t)
	c.book("Meshing", map[string]int{"solver": 6})
	c.get("/maintenance/new?pool=solver&amount=4"+tomorrowMorning).want(http.StatusOK, "It would hit nobody")
	c.get("/maintenance/new?pool=solver&amount="+tomorrowMorning).want(http.StatusOK, "10 of the 10", "Meshing")
	c.post("/maintenance/new", "pool=solver&amount=5"+tomorrowMorning).want(http.StatusSeeOther, "1 stranded")
	c.get("/pools/solver").want(http.StatusOK, "solver: 5 of 10", "1 stranded")
}
