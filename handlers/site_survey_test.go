package handlers_test

import (
	"errors"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/berth-portal/berth/handlers/internal/pagetest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/survey/surveytest"
)

func newSurveyedConsole(t *testing.T) (*console, *surveytest.Bed) {
	c := newConsole(t)
	bed := surveytest.New(t, c.World, "")
	*c.pages.Survey = *bed.Survey
	c.actor = c.Actor("cloud-operator@example.org")
	return c, bed
}

func hostOf(name string, cores int) models.Host {
	return models.Host{Name: name, Hardware: models.Hardware{Size: models.Size{Cores: cores, Memory: 8 * models.GiB}}}
}

// surveyActions each succeed once, in this order. The cloud's first host is the fifteenth.
var surveyActions = []struct{ path, form string }{
	{"test", ""}, {"discover", ""}, {"hosts/adopt", "discovery=1"}, {"migrate", "booking=1&part=0&rank=0&from=15"},
	{"hosts/drain", "host=h1"}, {"hosts/resume", "host=h1"}, {"orphans/remove", "orphan=later+h3"},
}

func TestOnlyASitesOperatorsCanActOnItsSurvey(t *testing.T) {
	c, bed := newSurveyedConsole(t)
	bed.Site.Made = []site.Made{{UID: "unknown", Host: "h3", Name: "later"}}
	bed.Boot(models.Part{Instances: 1, Size: models.Size{Cores: 1}})
	operator := c.actor
	for _, action := range surveyActions {
		path := "/sites/cloud/" + action.path
		c.actor = (models.Actor{})
		if !strings.HasPrefix(c.post(path, action.form).location, "/sign-in") {
			t.Errorf("%s lets a stranger in", path)
		}
		for _, role := range []string{"nobody", "member", "lead", "north-operator"} {
			c.actor = c.Actor(role + "@example.org")
			c.post(path, action.form).want(http.StatusForbidden)
		}
		c.post("/sites/north/"+action.path, action.form).want(http.StatusConflict, "manual driver")
		c.actor = operator
		c.post("/sites/west/"+action.path, action.form).want(http.StatusNotFound)
		c.post(path, action.form).want(http.StatusSeeOther)
		bed.Run(0)
	}
	c.post("/sites/cloud/hosts/drain", "host=n01").want(http.StatusNotFound)
	c.post("/sites/cloud/migrate", "booking=1&part=x&rank=99&from=16").want(http.StatusConflict)
}

func TestTheAnswerToATestArrivesByPolling(t *testing.T) {
	c, bed := newSurveyedConsole(t)
	bed.Site.Checks = []models.Check{{What: "Login"}, {What: "Pool", Problem: "it is <b>full</b>; free some"}}
	bed.Run(0)
	c.post("/sites/cloud/test", "")
	waiting := c.get("/sites/cloud").want(http.StatusOK, "A worker is asking the site", "every 1s")
	news := html.UnescapeString(regexp.MustCompile(`hx-get="(/sites[^"]+)"`).FindStringSubmatch(waiting.text)[1])
	c.get(news).want(http.StatusNoContent)
	bed.Run(0)
	c.get(news).want(http.StatusOK, "&lt;b&gt;full", "works", "every 5s", "!A worker is asking")
}

func TestDiscoveredHostsComeFromTheStoredAnswerAndKeepWhatItDoesNotTell(t *testing.T) {
	c, bed := newSurveyedConsole(t)
	bed.Site.Discovered = []models.Host{hostOf("h1", 4), hostOf("h2", 8), hostOf("h4", 2), hostOf("h5", 2), hostOf("x[1-9]", 2)}
	c.post("/sites/cloud/hosts/adopt", "discovery=1").want(http.StatusConflict)
	c.post("/sites/cloud/discover", "")
	bed.Run(0)
	c.get("/sites/cloud").want(http.StatusOK, "Now 8 cores", "Was 4 cores", "New: 2 cores", "The site does not list it", "Add or update all 4")
	c.post("/sites/cloud/hosts/adopt", "discovery=1").want(http.StatusConflict, "x[1-9]", "one by one")
	c.post("/sites/cloud/hosts/adopt", "discovery=1&host=h2&cores=64").want(http.StatusSeeOther, "h2 (now 8 cores, 8GiB, labelled ssd)", "!h4")

	bed.Site.Discovered = bed.Site.Discovered[:4]
	c.post("/sites/cloud/discover", "")
	bed.Run(0)
	c.post("/sites/cloud/hosts/adopt", "discovery=1").want(http.StatusConflict, "not the latest")
	c.post("/sites/cloud/hosts/adopt", "discovery=2").want(http.StatusSeeOther, "Added 2 hosts at cloud: h[4-5]", "!h2")

	bed.Site.Silence = errors.New("refused")
	c.post("/sites/cloud/discover", "")
	bed.Run(0)
	c.get("/sites/cloud").want(http.StatusOK, "says what to mend", "has not answered since", "!The site does not list it")
}

func TestASitesPageShowsItsHostsStatesAndAdvice(t *testing.T) {
	c, bed := newSurveyedConsole(t)
	bed.Boot(models.Part{Instances: 1, Size: models.Size{Cores: 1}})
	bed.Site.Foreign = []site.Foreign{{Host: "h1", Name: "theirs"}}
	bed.Site.Reports = map[string]site.HostReport{"h1": {Contention: 40}, "h2": {Down: "no route to 10.0.0.2"}}
	bed.Run(2 * models.Minute)
	pagetest.New(t, c.server, c.Actor("member@example.org")).Get("/sites/cloud").
		Expect(http.StatusOK, "Marked down: 1 host", "contended", "until further notice").Lacks("10.0.0.2", "theirs", "Workers", "Drain", "Test connection")
	pagetest.New(t, c.server, c.actor).Get("/sites/cloud").
		Expect(http.StatusOK, "10.0.0.2", "theirs", "Because guests on h1 wait for a core 40% of the time").
		Press("Migrate").Expect(http.StatusOK, "being migrated to h3", "moving there").Lacks("Advised migrations")
}

func TestTheHostFormsKeepPerformance(t *testing.T) {
	c := newConsole(t)
	const shown = "speed 1.5 · 2 NUMA nodes · 25Gb/s network · infiniband fabric · subnet rack-1"
	c.post("/sites/north/hosts/add", "names=x1&cores=8&memory=1GiB&speed=fast&network=25&numa_nodes=9").wantWrong("speed numa_nodes network")
	c.post("/sites/north/hosts/add", "names=x1&cores=8&memory=1GiB&speed=1.5&network=25Gb/s&fabric=infiniband&subnet=rack-1&numa_nodes=2")
	pagetest.New(t, c.server, c.actor).Get("/sites/north/hosts/edit?host=x1").Press("Save", "cores", "16").Expect(http.StatusOK, "16 cores", shown)
}

func TestOnlyASitesOperatorsSeeAndRemoveWhatUnknownBookingsHave(t *testing.T) {
	c, bed := newSurveyedConsole(t)
	bed.Site.Made = []site.Made{{UID: "unknown", Host: "h3", Name: "later"}}
	bed.Run(0)
	operator := c.actor
	c.actor = c.Actor("member@example.org")
	c.get("/sites/cloud").want(http.StatusOK, "!cannot account for", "!later h3")
	c.actor = operator
	c.get("/sites/cloud").want(http.StatusOK, "1 item here that it cannot account for", `value="later h3"`, "/sites/cloud/pause")
	c.post("/sites/cloud/orphans/remove", "orphan=later+h3").want(http.StatusSeeOther)
	c.get("/sites/cloud").want(http.StatusOK, "It goes at the next pass")
	bed.Run(surveytest.Every)
	c.get("/sites/cloud").want(http.StatusOK, "!cannot account for")
}
