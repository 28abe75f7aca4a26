package federation_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/communities"
	"github.com/berth-portal/berth/scheduler/inventory/contracts"
	"github.com/berth-portal/berth/scheduler/inventory/datasets"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
	"github.com/berth-portal/berth/scheduler/inventory/sites"
	"github.com/berth-portal/berth/scheduler/schedulertest"
)

func TestNoNewNameDiffersFromAnotherOnlyInCase(t *testing.T) {
	m := newMerging(t)
	ctx, by := t.Context(), m.operator
	applying := func(text string) error { return must.ErrorOf(m.TryApply(text)) }
	disk := diskstest.Raw("b", 1024)
	_, _, upload := m.Images().AddVersion(ctx, by, images.VersionSpec{Spec: images.Spec{Name: "Tiny"}}, bytes.NewReader(disk))
	for i, c := range []struct {
		err  error
		want string
	}{
		{must.ErrorOf(m.Sites().Add(ctx, by, sites.Spec{Name: "North"})), "site north"},
		{must.ErrorOf(m.Sites().AddHosts(ctx, by, "north", sites.HostsSpec{Names: []string{"N01"}, Cores: "1", Memory: "1GiB"})), "host n01"},
		{must.ErrorOf(m.Sites().AddHosts(ctx, by, "north", sites.HostsSpec{Names: []string{"x1,X1"}, Cores: "1", Memory: "1GiB"})), "host x1"},
		{must.ErrorOf(m.Sites().AdoptHosts(ctx, by, "north", []models.Host{{Name: "N01", Hardware: models.Hardware{Size: models.Size{Cores: 1, Memory: models.GiB}}}})), "host n01"},
		{must.ErrorOf(m.Pools().Add(ctx, by, pools.Spec{Name: "Solver", Kind: "licence", Size: "1"})), "pool solver"},
		{must.ErrorOf(m.Communities().Add(ctx, by, communities.Spec{Name: "Physics"})), "community physics"},
		{must.ErrorOf(m.Contracts().Add(ctx, by, "physics", contracts.Spec{Name: "Main"})), "contract main"},
		{m.contracts.Request(ctx, m.Actor("lead@example.org"), "physics", contracts.Proposal{Spec: contracts.Spec{Name: "Main"}}), "has this name already"},
		{must.ErrorOf(m.Contracts().AddTemplate(ctx, by, contracts.TemplateSpec{Name: "Trial"})), "template trial"},
		{must.ErrorOf(m.Datasets().Add(ctx, by, datasets.Spec{Name: "Survey", Size: "1GB"}, datasets.ReplicaSpec{Site: "north", Path: "/data/x"})), "dataset survey"},
		{upload, "image tiny"},
		{applying("sites: [{name: North}]"), "site north"},
		{applying("sites: [{name: east}, {name: East}]"), "site east"},
		{applying("sites: [{name: north, hosts: [{names: N01, cores: 1, memory: 1GiB}]}]"), "host n01"},
		{applying("pools: [{name: Solver, kind: licence, size: 1}]"), "pool solver"},
		{applying("applications: [{name: Dask, command: [x]}]"), "application dask"},
		{applying("templates: [{name: Trial}]"), "template trial"},
		{applying("communities: [{name: Physics}]"), "community physics"},
		{applying("communities: [{name: optics, contracts: [{name: Main}]}]"), "contract main"},
		{applying("datasets: [{name: Survey, size: 1GB, replicas: [{site: north, path: /x}]}]"), "dataset survey"},
		{applying(fmt.Sprintf("images: [{name: Tiny, source: %q}]", fileWith(t, disk))), "image tiny"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("case %d: got %v, want a refusal with %q", i, c.err, c.want)
		}
	}
}

func TestNamesThatAlreadyDifferOnlyInCaseStayUsable(t *testing.T) {
	m := newMerging(t)
	must.Get(0, m.Calendar.Write(t.Context(), func(tx *calendar.Tx) error {
		tx.InventoryChanged()
		return tx.SavePool(t.Context(), &models.Pool{Name: "Solver", Kind: models.PoolLicence, Size: 1})
	}))
	schedulertest.WantChanges(t, m.Apply("pools: [{name: solver, kind: licence, size: 11}, {name: Solver, kind: licence, size: 2}]"),
		"Changed pool solver: size from 10 to 11", "Changed pool Solver: size from 1 to 2")
}
