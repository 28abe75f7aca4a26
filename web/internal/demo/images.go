package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory"
)

// addImages fills the catalogue with generated disks, which do not boot, and really sends some to the lab's hosts.
func (s seeder) addImages(ctx context.Context) error {
	base := inventory.ImageSpec{Name: "base", Description: "A minimal system. The demo's images are generated, and do not boot", Login: "researcher"}
	solver := inventory.ImageSpec{Name: "flow-solver", Description: "The flow solver, ready to run", Licence: "solver"}
	private := inventory.ImageSpec{Name: "wing-tools", Description: "Our meshes and scripts", Community: "aerodynamics"}
	for i, spec := range []inventory.ImageSpec{base, base, solver, private} {
		disk := diskstest.Raw(fmt.Sprint(i), (1+i)*int(models.MiB))
		if _, _, err := s.Inventory.AddVersion(ctx, models.System(), inventory.VersionSpec{ImageSpec: spec, Source: spec.Name + ".raw"}, bytes.NewReader(disk)); err != nil {
			return err
		}
	}
	stock, err := s.Inventory.Stock(ctx, models.System())
	if err != nil {
		return err
	}
	lab := stock.SiteNamed("lab").ID
	_, pinErr := s.Images.Order(ctx, models.System(), lab, models.OrderPin, "base@2", stock.HostsAt(lab))
	_, sendErr := s.Images.Order(ctx, models.System(), lab, models.OrderSend, "flow-solver@1", stock.HostsAt(lab).First(2))
	_, err = s.Runner().SiteDuties[models.DutyStage](ctx, lab)
	return errors.Join(pinErr, sendErr, err)
}
