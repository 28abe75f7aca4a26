package openstack

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/berth-portal/berth/models"
)

const (
	// microversion is Ussuri's first with image pre-caching. From 2.88 on, hypervisors tell less.
	microversion = "2.81"
	// answerTimeout runs from the end of a request, so it does not bound an upload.
	answerTimeout = 2 * time.Minute
)

// entry is what clouds.yaml says of one cloud.
type entry struct {
	auth      gophercloud.AuthOptions
	endpoints gophercloud.EndpointOpts
	tls       *tls.Config
}

// login is a token, which renews itself, and the services that it opens.
type login struct {
	entry
	provider     *gophercloud.ProviderClient
	nova, glance *gophercloud.ServiceClient
	project      string
}

// cloud is a login put to use for one site.
type cloud struct {
	*login
	settings models.OpenStackSettings
	// mark begins the name of all that Berth makes, and tags what can be tagged.
	mark string
}

// connect reads clouds.yaml each time, so that a new password needs no restart.
func (d *Driver) connect(ctx context.Context, s models.Site) (*cloud, error) {
	settings := s.Settings.OpenStack
	e, err := readEntry(settings)
	if err != nil {
		return nil, err
	}
	kept, _ := d.clouds.Load(settings)
	l, _ := kept.(*login)
	if l == nil || !reflect.DeepEqual(l.auth, e.auth) || !reflect.DeepEqual(l.endpoints, e.endpoints) {
		if l, err = logIn(ctx, e); err != nil {
			return nil, err
		}
		d.clouds.Store(settings, l)
	}
	return l.at(s), nil
}

func (l *login) at(s models.Site) *cloud { return &cloud{l, s.Settings.OpenStack, "berth-" + s.Mark} }

func readEntry(settings models.OpenStackSettings) (e entry, err error) {
	options := []clouds.ParseOption{clouds.WithCloudName(settings.Cloud)}
	if settings.CloudsFile != "" {
		options = append(options, clouds.WithLocations(settings.CloudsFile))
	}
	if e.auth, e.endpoints, e.tls, err = clouds.Parse(options...); err != nil {
		return e, fmt.Errorf("read %s: %s", cmp.Or(settings.CloudsFile, "clouds.yaml"), quotedValue.ReplaceAllString(err.Error(), "a value"))
	}
	e.auth.AllowReauth = e.auth.TokenID == ""
	return e, nil
}

func logIn(ctx context.Context, e entry) (*login, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.ResponseHeaderTimeout = e.tls, answerTimeout
	auth := e.auth
	if auth.Scope != nil {
		auth.Scope = new(*auth.Scope) // Logging in may fill it in, and e is compared with the file.
	}
	provider, err := config.NewProviderClient(ctx, auth, config.WithHTTPClient(http.Client{Transport: transport}))
	if err != nil {
		return nil, failed("log in to Keystone", err)
	}
	l := &login{entry: e, provider: provider}
	if l.project, err = projectOf(provider); err != nil {
		return nil, err
	}
	if l.nova, err = openstack.NewComputeV2(provider, e.endpoints); err != nil {
		return nil, failed("find Nova", err)
	}
	l.nova.Microversion = microversion
	l.glance, err = openstack.NewImageV2(provider, e.endpoints)
	return l, failed("find Glance", err)
}

func projectOf(provider *gophercloud.ProviderClient) (string, error) {
	if token, ok := provider.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
	}); ok {
		if project, err := token.ExtractProject(); err == nil && project != nil {
			return project.ID, nil
		}
	}
	return "", errors.New("the login is not scoped to a project")
}

// all reads every page of a list.
func all[T any](ctx context.Context, pager pagination.Pager, extract func(pagination.Page) ([]T, error)) (list []T, err error) {
	err = pager.EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
		some, err := extract(page)
		list = append(list, some...)
		return true, err
	})
	return list, err
}
