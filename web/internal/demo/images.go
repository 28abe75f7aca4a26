package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks/diskstest"
	"github.com/berth-portal/berth/scheduler/inventory/images"
)

// addImages fills the catalogue with generated disks, which do not boot, and really sends some to the lab's hosts.
func (s seeder) addImages(ctx context.Context) error {
	base := images.Spec{Name: "base", Description: "A minimal system. The demo's images are generated, and do not boot", Login: "researcher"}
	solver := images.Spec{Name: "flow-solver", Description: "The flow solver, ready to run", Licence: "solver"}
	private := images.Spec{Name: "wing-tools", Description: "Our meshes and scripts", Community: "aerodynamics"}
	for i, spec := range []images.Spec{base, base, solver, private} {
		disk := diskstest.Raw(fmt.Sprint(i), (1+i)*int(models.MiB))
		if _, _, err := s.Images.AddVersion(ctx, models.System(), images.VersionSpec{Spec: spec, Source: spec.Name + ".raw"}, bytes.NewReader(disk)); err != nil {
			return err
		}
	}
	stock, err := s.Sites.Status(ctx, models.System())
	if err != nil {
		return err
	}
	lab := stock.SiteNamed("lab").ID
	_, pinErr := s.Images.Order(ctx, models.System(), lab, models.OrderPin, "base@2", stock.HostsAt(lab))
	_, sendErr := s.Images.Order(ctx, models.System(), lab, models.OrderSend, "flow-solver@1", stock.HostsAt(lab).First(2))
	_, err = s.Runner().SiteDuties[models.DutyStage](ctx, lab)
	return errors.Join(pinErr, sendErr, err)
}

// workInBursts has the member come back to one image through a morning, each time at once and on more hosts, which forecasts learn from.
func (s seeder) workInBursts(ctx context.Context, day int) error {
	member, err := s.actor(ctx, "member")
	if err != nil {
		return err
	}
	for n, width := range []int{1, 1, 1, 3} {
		if err := s.runUntil(ctx, s.day(day).Add(9*time.Hour+time.Duration(n)*20*time.Minute)); err != nil {
			return err
		}
		part := models.Part{Site: "lab", Hosts: width, Image: "wing-tools"}
		b, err := s.Bookings.Book(ctx, member, models.Request{Name: "Mesh check", Start: s.Calendar.Now(), Duration: 10 * models.Minute, Parts: []models.Part{part}}, "")
		if err != nil {
			return err
		}
		if _, err := s.Runner().SiteDuties[models.DutyStage](ctx, b.SiteOf(0)); err != nil {
			return err
		}
		if err := s.runUntil(ctx, (b.Start + 1).Add(models.Minute).UTC()); err != nil {
			return err
		}
		if _, err := s.Runner().SiteDuties[models.DutyStage](ctx, b.SiteOf(0)); err != nil {
			return err
		}
	}
	return nil
}
