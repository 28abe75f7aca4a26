package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestOnlyASitesOperatorsPauseIt(t *testing.T) {
	c := newConsole(t)
	c.Apply(`sites: [{name: cluster, driver: slurm, operators: keeper@example.org, hosts: [{names: c1, cores: 1, memory: 1GiB}]}]`)
	c.post("/sites/north/pause", "").want(http.StatusConflict)
	c.post("/sites/west/pause", "").want(http.StatusNotFound)
	paused := func() bool {
		c.actor = c.Actor("member@example.org")
		text := c.get("/sites/cluster").want(http.StatusOK).text
		if strings.Contains(text, "/sites/cluster/resume") {
			t.Error("a member is offered the operators' button")
		}
		return strings.Contains(text, "cluster is paused by its operators")
	}
	for _, may := range []string{"keeper", "operator"} {
		for _, action := range []string{"pause", "resume"} {
			c.actor = models.Actor{}
			c.post("/sites/cluster/"+action, "").want(http.StatusSeeOther)
			for _, role := range []string{"nobody", "member", "north-operator"} {
				c.actor = c.Actor(role + "@example.org")
				c.post("/sites/cluster/"+action, "").want(http.StatusForbidden)
			}
			before := paused()
			c.actor = c.Actor(may + "@example.org")
			c.post("/sites/cluster/"+action, "").want(http.StatusSeeOther)
			if after := paused(); after == before || after != (action == "pause") {
				t.Errorf("%s by the %s took it from %t to %t", action, may, before, after)
			}
		}
	}
}
