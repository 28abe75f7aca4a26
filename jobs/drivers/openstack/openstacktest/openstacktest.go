// Package openstacktest runs a real OpenStack, with Nova's fake hypervisor, for the length of a
// test binary. It is slow to start, so keep the tests that need it in one package.
package openstacktest

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
)

// Name is the cloud's in its clouds.yaml.
const Name = "test"

//go:embed openstack.sh
var script string

// Cloud has the hosts host1 and host2, host3 whose CPUs are all dedicated, and pages of three.
type Cloud struct {
	// File is the path of its clouds.yaml.
	File string
	// The clients are an administrator's, by which a test sees and does things without the driver.
	Keystone, Nova, Glance, Neutron *gophercloud.ServiceClient
	// lifeline closes when the test binary ends, however it ends, and the cloud with it.
	lifeline io.Closer
}

var shared = sync.OnceValues(func() (*Cloud, error) {
	// A developer can keep one running with openstack.sh, and name its clouds.yaml.
	c := &Cloud{File: os.Getenv("OPENSTACKTEST_CLOUDS_FILE")}
	if c.File == "" {
		if err := c.start(); err != nil {
			return nil, err
		}
	}
	return c, c.logIn()
})

// Shared gives the binary's one cloud, and starts it if need be.
func Shared(t testing.TB) *Cloud {
	t.Helper()
	c, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *Cloud) start() (err error) {
	var problems bytes.Buffer
	cmd := exec.CommandContext(context.Background(), "bash", "-c", script)
	cmd.Stderr = &problems
	if c.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	file, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return fmt.Errorf("start OpenStack (.ci/run lists its packages): %w: %s", cmd.Wait(), &problems)
	}
	c.File = strings.TrimSpace(file)
	return nil
}

func (c *Cloud) logIn() error {
	auth, endpoints, _, err := clouds.Parse(clouds.WithCloudName(Name), clouds.WithLocations(c.File))
	if err != nil {
		return err
	}
	auth.AllowReauth = true
	provider, err := config.NewProviderClient(context.Background(), auth)
	if err != nil {
		return err
	}
	for client, open := range map[**gophercloud.ServiceClient]func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error){
		&c.Keystone: openstack.NewIdentityV3, &c.Nova: openstack.NewComputeV2, &c.Glance: openstack.NewImageV2, &c.Neutron: openstack.NewNetworkV2,
	} {
		if *client, err = open(provider, endpoints); err != nil {
			return err
		}
	}
	c.Nova.Microversion = "2.81"
	return nil
}

// TakeCellDown hides the tables of Nova's one cell, until the test ends or revive is called. No other test may run meanwhile.
func (c *Cloud) TakeCellDown(t testing.TB) (revive func()) {
	run := func(statement string) {
		psql := exec.CommandContext(context.Background(), "psql", "-qX", "-h", filepath.Join(filepath.Dir(c.File), "pg"), "-U", "postgres", "nova", "-c", statement)
		if output, err := psql.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	// A refused connection would do as well, but Zed answers that with a fault of its own.
	run("ALTER SCHEMA public RENAME TO hidden")
	revive = sync.OnceFunc(func() { run("ALTER SCHEMA hidden RENAME TO public") })
	t.Cleanup(revive)
	return revive
}

// Call makes a request that must succeed, and decodes its answer unless that is nil.
func Call(t testing.TB, service *gophercloud.ServiceClient, method, path string, body, answer any) {
	t.Helper()
	// Tests call this as they clean up, when their own context has ended.
	_, err := service.Request(context.WithoutCancel(t.Context()), method, service.ResourceBaseURL()+path, &gophercloud.RequestOpts{ //nolint:bodyclose // gophercloud closes it.
		JSONBody: body, JSONResponse: answer, OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
	})
	if err != nil {
		t.Fatal(err)
	}
}
