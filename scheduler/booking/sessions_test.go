package booking_test

import (
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestMPIRunsWithinOnePart(t *testing.T) {
	w := newWorld(t, lendingSites)
	req := atSite("burst", 1, 10, 11)
	req.Application = "mpi"
	w.book(req)
	req.Parts = append(req.Parts, models.Part{Site: "burst", Instances: 1})
	defer w.unchanged()()
	w.expectInvalid(w.try(req), "application", "mpi runs within one part")
}
