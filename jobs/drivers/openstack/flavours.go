package openstack

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

// flavour is a slot in Nova's terms.
type flavour struct {
	models.Size
	disk models.Bytes
	// numaNodes is how many its cores are pinned in, and zero if they are shared.
	numaNodes int
	// devices are what is passed through, as aliases and counts between commas.
	devices string
}

func flavourFor(slot site.Slot, image *models.ImageVersion, settings models.OpenStackSettings) flavour {
	f := flavour{slot.Size, max(settings.Disk, image.DiskSize, image.Size, 1), min(1, len(slot.Pins)), ""}
	var devices []string
	if slot.GPUs > 0 {
		devices = append(devices, fmt.Sprintf("%s:%d", settings.GPUAlias, slot.GPUs))
	}
	if slot.Fabric && settings.FabricAlias != "" {
		devices = append(devices, settings.FabricAlias+":1")
	}
	f.devices = strings.Join(devices, ",")
	if slot.Whole {
		f.Bandwidth = 0 // It shares the link with nobody.
	}
	return f
}

func (f flavour) extraSpecs() flavors.ExtraSpecsOpts {
	specs := flavors.ExtraSpecsOpts{}
	if f.numaNodes > 0 {
		// Nova takes no list of cores. It pins as many, in NUMA nodes of its own choice.
		specs["hw:cpu_policy"], specs["hw:numa_nodes"] = "dedicated", strconv.Itoa(f.numaNodes)
	}
	if f.Bandwidth > 0 {
		kilobytes := strconv.FormatInt(int64(f.Bandwidth.Rate()/1000), 10)
		specs["quota:vif_inbound_average"], specs["quota:vif_outbound_average"] = kilobytes, kilobytes
	}
	if f.devices != "" {
		specs["pci_passthrough:alias"] = f.devices
	}
	return specs
}

// createFlavour first clears away any that a dead worker left half made.
func (c *cloud) createFlavour(ctx context.Context, id string, f flavour) error {
	if err := c.deleteFlavour(ctx, id); err != nil {
		return err
	}
	err := flavors.Create(ctx, c.nova, flavors.CreateOpts{
		ID: id, Name: id, IsPublic: new(false),
		VCPUs: f.Cores, RAM: int(max(1, f.Memory/models.MiB)), Disk: new(int((f.disk + models.GiB - 1) / models.GiB)),
	}).Err
	if err == nil {
		err = flavors.AddAccess(ctx, c.nova, id, flavors.AddAccessOpts{Tenant: c.project}).Err
	}
	if specs := f.extraSpecs(); err == nil && len(specs) > 0 {
		err = flavors.CreateExtraSpecs(ctx, c.nova, id, specs).Err
	}
	return failed("create a flavour", err)
}

func (c *cloud) deleteFlavour(ctx context.Context, id string) error {
	return failed("delete flavour "+id, unlessGone(flavors.Delete(ctx, c.nova, id).Err))
}

// leftFlavours are those of workers that are booting a slot now, or died doing so.
func (c *cloud) leftFlavours(ctx context.Context) (left []site.Made, err error) {
	slotName := regexp.MustCompile(`^` + regexp.QuoteMeta(c.mark) + `-(.+)-(\d{1,9})-(\d{1,9})$`)
	list, err := all(ctx, flavors.ListDetail(c.nova, flavors.ListOpts{AccessType: flavors.PrivateAccess}), flavors.ExtractFlavors)
	for _, f := range list {
		if match := slotName.FindStringSubmatch(f.ID); match != nil {
			part, _ := strconv.Atoi(match[2])
			rank, _ := strconv.Atoi(match[3])
			left = append(left, site.Made{UID: match[1], Part: part, Rank: rank, Name: f.ID})
		}
	}
	return left, failed("list flavours", err)
}
