package handlers_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestOnlyASitesOperatorsSetAndSeeOthersLogins(t *testing.T) {
	const path = "/sites/cluster/logins"
	c := newConsole(t)
	c.Apply(`sites: [{name: cluster, driver: slurm, operators: keeper@example.org, logins: {lead@example.org: lead01}, hosts: [{names: c1, cores: 1, memory: 1GiB}]}]`)
	request := models.Request{Start: c.Calendar.Now().Add(models.Day), Duration: models.Hour, Parts: []models.Part{{Site: "cluster", Hosts: 1}}}
	request.Run.Script = "solve" // A reservation alone could be booked for the members who have a login.
	book := func() error {
		_, err := c.pages.Bookings.Book(t.Context(), c.Actor("member@example.org"), request, "")
		return err
	}
	if err := book(); err == nil || !strings.Contains(err.Error(), "there is no login for you at cluster") {
		t.Errorf("booking without a login: %v", err)
	}
	c.actor = models.Actor{}
	c.send(http.MethodGet, path, "").want(http.StatusSeeOther)
	for role, may := range map[string]bool{"nobody": false, "member": false, "north-operator": false, "keeper": true, "operator": true} {
		c.actor = c.Actor(role + "@example.org")
		status := map[bool]int{true: http.StatusSeeOther, false: http.StatusForbidden}[may]
		c.post(path, "email=member@example.org&login=phys01").want(status)
		c.post(path, "remove=999").want(status)
		if sees := strings.Contains(c.send(http.MethodGet, path, "").want(http.StatusOK).text, "lead01"); sees != may {
			t.Errorf("%s sees others' logins: %t", role, sees)
		}
	}
	c.actor = c.Actor("keeper@example.org")
	c.post(path, "email=member@example.org&login=root").wantWrong("login")
	if err := book(); err != nil {
		t.Error(err)
	}
	c.post(path, "remove="+c.Actor("member@example.org").ID.String()).want(http.StatusSeeOther)
	if book() == nil {
		t.Error("booked with a login that was taken away")
	}
}
