//go:build full

package openstack

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth-portal/berth/jobs/drivers/openstack/openstacktest"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/site"
)

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGxvbmcgZW5vdWdoIHRvIGJlIGFuIGVkMjU1MTkga2V5 member"

type counted struct {
	io.Reader
	read *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read.Add(int64(n))
	return n, err
}

// Nova's fake hypervisor shows no sign of a boot, and makes no snapshot.
func TestAServerWaitsItsBootTimeIsWarnedAndOutlivesASaveThatFails(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	must.Get(b.driver.Stage(t.Context(), b.copyOn(host1), bytes.NewReader(disk)))
	work := b.work(host1)
	work.Site.BootTime = models.Hour
	if seen := b.drive(work, "its process runs", func(o models.Observation) bool { return len(o.Machines) == 1 && o.Machines[0].Console != "" }); seen.Ready || seen.Machines[0].State != models.Booting {
		t.Errorf("%+v", seen)
	}
	work.Site.BootTime = 1
	m := b.drive(work, "it is taken to be up", func(o models.Observation) bool { return o.Ready && o.Machines[0].AssumedUp }).Machines[0]
	err := b.driver.Save(t.Context(), b.site, host1, m, func(io.Reader, models.Bytes) error { return nil })
	var left struct{ Images []object }
	openstacktest.Call(t, b.Glance, "GET", "images?name="+m.Name+"-saved", nil, &left)
	if err == nil || !strings.Contains(err.Error(), "stored nothing") || len(left.Images) > 0 {
		t.Errorf("%v, leaving %v", err, left.Images)
	}
	must.OK(t, b.driver.Warn(t.Context(), work))
	b.drive(work, "it is off", func(o models.Observation) bool { return o.Machines[0].State == models.Off })
}

func TestAnImageIsUploadedOnceForAllHostsOverWhatADeadWorkerLeft(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	name := fmt.Sprintf("berth-%s-image-1-%.12s", b.site.Mark, b.version.Digest)
	openstacktest.Call(t, b.Glance, "POST", "images", object{"name": name, "tags": []string{"berth-" + b.site.Mark}}, nil)
	openstacktest.Call(t, b.Nova, "POST", "os-aggregates", object{"aggregate": object{"name": name + "-host1"}}, nil)
	var read atomic.Int64
	var calls errgroup.Group
	for _, host := range bothHosts {
		calls.Go(func() error {
			requested, err := b.driver.Stage(t.Context(), b.copyOn(host), counted{bytes.NewReader(disk), &read})
			if !requested {
				t.Errorf("%s is not reported as requested", host.Name)
			}
			return err
		})
	}
	must.OK(b, calls.Wait())
	must.OK(b, b.driver.Unstage(t.Context(), b.copyOn(host1), false))
	if images := b.images(); read.Load() != int64(len(disk)) || len(images) != 1 || images[0]["status"] != "active" || b.others() != 0 {
		t.Errorf("read %d bytes of %d; %d other things; images: %v", read.Load(), len(disk), b.others(), images)
	}
	await(t, "host2 has cached it", func() bool {
		log, _ := os.ReadFile(filepath.Join(filepath.Dir(b.File), "log", "nova-conductor.log"))
		return regexp.MustCompile(`pre-cache.*` + b.images()[0]["id"].(string) + `.* 1 cached`).Match(log)
	})
}

func TestServersAreMadeAsTheirSlotsSay(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	var made struct{ Network struct{ ID string } }
	openstacktest.Call(t, b.Neutron, "POST", "networks", object{"network": object{"name": b.site.Mark}}, &made)
	openstacktest.Call(t, b.Neutron, "POST", "subnets", object{"subnet": object{"network_id": made.Network.ID, "ip_version": 4, "cidr": "192.0.2.0/24"}}, nil)
	b.site.Settings.OpenStack.Network, b.site.Settings.OpenStack.Disk = b.site.Mark, 3*models.GiB
	work := b.work(host2, host1, host2, host2, host1) // More than a page.
	work.Slots[1].Size = models.Size{Cores: 3, Memory: models.GiB, Bandwidth: 800}
	work.Guest.Keys, work.Guest.UserData = []string{sshKey}, "#!/bin/sh\necho hello\n"

	seen := b.drive(work, "all run", ready)
	for rank, m := range seen.Machines {
		if m.Rank != rank || m.Host != work.Slots[rank].Host.Name || m.State != models.Running || !strings.HasPrefix(m.Address, "192.0.2.") {
			t.Errorf("rank %d: %+v", rank, m)
		}
	}
	if twins := b.servers(work.UID + "&deleted=true"); len(twins) > 0 {
		t.Errorf("made and deleted on the way: %+v", twins)
	}
	if len(seen.Machines) != 5 || seen.Calm == 0 || len(b.servers(work.UID)) != 5 || b.others() != 0 {
		t.Fatalf("%d servers and %d other things for %+v", len(b.servers(work.UID)), b.others(), seen)
	}
	b.drive(work, "a console is read", func(o models.Observation) bool { return strings.Contains(o.Machines[0].Console, "FAKE CONSOLE") })
	s := b.servers(work.UID + "-0-1")[0]
	if got, want := fmt.Sprint(s.Host, s.Flavor["vcpus"], s.Flavor["ram"], s.Flavor["disk"], s.Flavor["extra_specs"]),
		"host13 1024 3 map[quota:vif_inbound_average:100000 quota:vif_outbound_average:100000]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(*s.Userdata)))
	must.OK(b, err)
	if got, _ := io.ReadAll(unzipped); !bytes.Contains(got, base64.StdEncoding.AppendEncode(nil, []byte(work.Guest.UserData))) {
		t.Errorf("user data: %s", got)
	}

	work.Span = models.SpanOf(models.TimeOf(time.Now()), models.Hour)
	openstacktest.Call(t, b.Nova, "DELETE", "servers/"+s.ID, nil, nil)
	if seen, err = b.driver.Observe(t.Context(), work); err != nil || seen.Ready || seen.Machines[1].State != models.Gone {
		t.Errorf("with one deleted by someone else: %+v, %v", seen, err)
	}
}

// A host has 1000 cores, so Nova itself puts the server in ERROR.
func TestAServerInErrorIsBrokenAndIsReplacedOnAnotherHost(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	work := b.work(host1)
	work.Slots[0].Cores, work.Slots[0].Pins = 1001, make([]int, 1001)
	seen := b.drive(work, "it breaks", func(o models.Observation) bool { return o.Machines[0].State == models.Broken })
	if m := seen.Machines[0]; seen.Ready || seen.Failure != "" || m.Host != "host1" || !strings.Contains(m.Trouble, "No valid host") {
		t.Fatalf("%+v", seen)
	}
	if specs := fmt.Sprint(b.servers(work.UID)[0].Flavor["extra_specs"]); specs != "map[hw:cpu_policy:dedicated hw:numa_nodes:1]" {
		t.Errorf("extra specs: %s", specs)
	}
	work.Slots[0] = site.Slot{Host: host2, Size: small}
	b.drive(work, "it runs elsewhere", ready)
	if list := b.servers(work.UID); len(list) != 1 || list[0].Host != "host2" {
		t.Errorf("%+v", list)
	}
}

func TestWhatNoHostCouldMendIsSaid(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	work := b.work(host1)
	work.Slots[0].GPUs = 2
	if err := b.driver.Start(t.Context(), work); err == nil || !strings.Contains(err.Error(), "PCI alias gpu is not defined") || b.others() != 0 {
		t.Errorf("with GPUs: %v, and %d things left", err, b.others())
	}
	for range 4000 {
		work.Guest.Keys = append(work.Guest.Keys, rand.Text())
	}
	if seen, err := b.driver.Observe(t.Context(), work); err != nil || !strings.Contains(seen.Failure, "OpenStack takes 49149") {
		t.Errorf("with too many keys: %+v, %v", seen, err)
	}
}

func TestWhatADeadWorkerLeftOfABootIsClearedAway(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	work := b.work(host1)
	b.drive(work, "it runs", ready)
	first := b.servers(work.UID)[0]
	openstacktest.Call(t, b.Nova, "POST", "flavors", object{"flavor": object{
		"id": first.Name, "name": first.Name, "vcpus": 1, "ram": 64, "disk": 1, "os-flavor-access:is_public": false}}, nil)
	openstacktest.Call(t, b.Nova, "POST", "servers", object{"server": object{
		"name": first.Name, "imageRef": first.Image["id"], "flavorRef": first.Name, "networks": "none", "host": "host1", "tags": first.Tags, "metadata": first.Metadata}}, nil)
	b.drive(work, "the twin is gone", func(o models.Observation) bool { return o.Ready && len(b.servers(work.UID)) == 1 })

	survey, err := b.driver.Survey(t.Context(), b.site, bothHosts)
	must.OK(b, err)
	flavour := site.Made{UID: work.UID, Name: first.Name}
	if !slices.Contains(survey.Made, flavour) {
		t.Fatalf("the flavour is not among %+v", survey.Made)
	}
	must.OK(b, b.driver.Remove(t.Context(), b.site, bothHosts, flavour))
	if list := b.servers(work.UID); b.others() != 0 || len(list) != 1 || list[0].ID != first.ID || list[0].TaskState != "" {
		t.Errorf("%d other things, and %+v", b.others(), list)
	}
}

func TestMigrationAndTheStateOfHosts(t *testing.T) {
	b := newBed(t)
	work := b.work(host1)
	b.drive(work, "it runs", ready)
	id := b.servers(work.UID)[0].ID
	work.Slots[0].From, work.Slots[0].Host = &host1, host2
	b.drive(work, "it has moved", func(o models.Observation) bool {
		return o.Machines[0].Host == "host2" && o.Machines[0].State == models.Running
	})
	if list := b.servers(work.UID); len(list) != 1 || list[0].ID != id || list[0].Host != "host2" {
		t.Fatalf("%+v", list)
	}

	b.setService("host1", object{"status": "disabled", "disabled_reason": "new disks", "forced_down": true})
	work.Slots[0].From, work.Slots[0].Host = &host2, host1
	seen := b.drive(work, "the way back fails", func(o models.Observation) bool { return o.Machines[0].Trouble != "" })
	if m := seen.Machines[0]; m.Host != "host2" || m.State != models.Running {
		t.Errorf("%+v", m)
	}
	survey, err := b.driver.Survey(t.Context(), b.site, []models.Host{host1, host2, {Name: "host9"}})
	must.OK(b, err)
	if h := survey.Hosts; h[0].Down == "" || h[0].Drained != "Disabled in Nova: new disks" || h[1].Down+h[1].Drained != "" || h[2].Down == "" {
		t.Errorf("%+v", h)
	}
}

func TestDiscoveryLeavesOutWhatAHostReserves(t *testing.T) {
	t.Parallel()
	b := newBed(t)
	hosts, err := b.driver.Discover(t.Context(), b.site, nil)
	must.OK(b, err)
	if len(hosts) != 3 || hosts[1].Name != "host2" || hosts[1].CPUModel != "Nehalem" || hosts[1].Size != (models.Size{Cores: 1000, Memory: (800000 - 512) * models.MiB}) {
		t.Errorf("%+v", hosts)
	}
}

// rewrite gives the site a clouds.yaml with changes.
func (b *bed) rewrite(pattern, replacement string) {
	text, err := os.ReadFile(b.site.Settings.OpenStack.CloudsFile)
	must.OK(b, err)
	b.site.Settings.OpenStack.CloudsFile = filepath.Join(b.TempDir(), "clouds.yaml")
	must.OK(b, os.WriteFile(b.site.Settings.OpenStack.CloudsFile, regexp.MustCompile(pattern).ReplaceAll(text, []byte(replacement)), 0o600))
}

// logInAs makes a user with one role, and gives the path at which it can be changed.
func (b *bed) logInAs(role string) string {
	var found struct {
		Roles, Projects []struct{ ID string }
		User            struct{ ID string }
	}
	openstacktest.Call(b, b.Keystone, "GET", "roles?name="+role, nil, &found)
	openstacktest.Call(b, b.Keystone, "GET", "projects?name=admin", nil, &found)
	openstacktest.Call(b, b.Keystone, "POST", "users", object{"user": object{"name": b.site.Mark, "password": "secret", "domain_id": "default"}}, &found)
	openstacktest.Call(b, b.Keystone, "PUT", "projects/"+found.Projects[0].ID+"/users/"+found.User.ID+"/roles/"+found.Roles[0].ID, nil, nil)
	b.rewrite(`username: .*\n(.*password:) .*`, "username: \""+b.site.Mark+"\"\n$1 secret")
	return "users/" + found.User.ID
}

func TestTheConnectionTestSaysWhatToMend(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*bed){
		"openstack.clouds_file":       func(b *bed) { b.site.Settings.OpenStack.CloudsFile = filepath.Join(b.TempDir(), "none.yaml") },
		`cloud "other" not found`:     func(b *bed) { b.site.Settings.OpenStack.Cloud = "other" },
		"unmarshal !!str a value":     func(b *bed) { b.rewrite(`(?s)auth:.*`, "auth: hunter2") },
		"Check the user, password":    func(b *bed) { b.rewrite(`password: .*`, "password: wrong") },
		"Check auth_url, region_name": func(b *bed) { b.rewrite(`RegionOne`, "RegionTwo") },
		"there is no network public":  func(b *bed) { b.site.Settings.OpenStack.Network = "public" },
		"the admin role":              func(b *bed) { b.logInAs("member") },
	} {
		b := newBed(t)
		spoil(b)
		if said := fmt.Sprint(b.driver.Test(t.Context(), b.site, bothHosts)); !strings.Contains(said, want) {
			t.Errorf("want %q in %s", want, said)
		}
	}
}
