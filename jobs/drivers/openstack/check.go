package openstack

import (
	"context"
	"errors"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth-portal/berth/models"
)

type checks []models.Check

// add reports whether all was well.
func (list *checks) add(what string, err error, fix string) bool {
	check := models.Check{What: what}
	if err != nil {
		check.Problem = err.Error() + ". " + fix
	}
	*list = append(*list, check)
	return err == nil
}

// Test logs in anew, and stops at a problem that would explain all those after it.
func (d *Driver) Test(ctx context.Context, s models.Site, hosts []models.Host) []models.Check {
	var list checks
	settings := s.Settings.OpenStack
	e, err := readEntry(settings)
	if !list.add("Cloud "+settings.Cloud+" in clouds.yaml", err, "Check openstack.cloud and openstack.clouds_file, and that every worker can read the file.") {
		return list
	}
	l, err := logIn(ctx, e)
	if !list.add("Login, and the catalogue of services", err, fixFor(err, "Check auth_url, region_name, interface and the project in clouds.yaml.")) {
		return list
	}
	c := l.at(s)
	_, err = c.listImages(ctx, "")
	list.add("Images in Glance", err, fixFor(err, "Check that Glance is running, and that workers can reach it."))
	if settings.Network != "" {
		_, err = c.networkID(ctx)
		list.add("Network "+settings.Network, err, fixFor(err, "Set openstack.network to an ID from `openstack network list`."))
	}
	reports, err := c.hostReports(ctx, hosts)
	list.add("Nova "+microversion+", as an administrator", err, fixFor(err, "Check that Nova is running, and that workers can reach it."))
	for _, host := range reports {
		what := "Host " + host.Name
		switch {
		case host.Down != "":
			list.add(what, errors.New(host.Down), "Compare with `openstack compute service list`.")
		case host.Drained != "":
			list.add(what, errors.New(host.Drained), "See `openstack compute service list`, and enable it with `openstack compute service set --enable`.")
		default:
			list.add(what, nil, "")
		}
	}
	return list
}

func fixFor(err error, otherwise string) string {
	switch {
	case gophercloud.ResponseCodeIs(err, http.StatusUnauthorized):
		return "Check the user, password and project, or the application credential, in clouds.yaml."
	case gophercloud.ResponseCodeIs(err, http.StatusForbidden):
		return "Give the user the admin role in its project: only an administrator can choose hosts."
	case gophercloud.ResponseCodeIs(err, http.StatusNotAcceptable):
		return "Berth needs OpenStack Ussuri or later."
	default:
		return otherwise
	}
}
