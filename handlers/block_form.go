package handlers

import (
	"maps"
	"net/url"
	"strconv"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
)

// readBlock reads the fields that make a booking a block, or put it inside one. Any share that is typed makes it a block.
func (f *requestForm) readBlock() {
	f.request.Inside, f.request.Accept = form.Parse(f.Reader, "inside", models.ParseBookingNumber), f.Text("accept")
	each := models.Share{Cores: f.Int("each_cores"), Memory: f.Bytes("each_memory")}
	if f.Text("each_gpus") != "" {
		each.GPUs = new(form.Parse(f.Reader, "each_gpus", models.ParseGPUCount))
	}
	if f.Checked("block") || each != (models.Share{}) {
		f.Values.Set("block", "on")
		f.request.Each, f.request.OwnJobs = &each, f.Checked("own_jobs")
	}
	maps.Copy(f.fields, map[string]string{"each": "each_cores", "each.cores": "each_cores", "each.memory": "each_memory", "each.gpus": "each_gpus"})
}

func setBlock(values url.Values, req models.Request) {
	if req.Inside != 0 {
		values.Set("inside", req.Inside.String())
	}
	if !req.IsBlock() {
		return
	}
	values["block"], values["own_jobs"] = form.Tick(true), form.Tick(req.OwnJobs)
	if req.Each.Cores > 0 {
		values.Set("each_cores", strconv.Itoa(req.Each.Cores))
	}
	if req.Each.Memory > 0 {
		values.Set("each_memory", req.Each.Memory.String())
	}
	if req.Each.GPUs != nil {
		values.Set("each_gpus", req.Each.GPUs.String())
	}
}

// readGPUs reads a whole number, or a part of one.
func readGPUs(r *form.Reader, field string) (gpus, perGPU int) {
	gpus, perGPU, ok := form.Parse(r, field, models.ParseGPUCount).Split()
	if !ok {
		r.Invalid.Add(field, "use a whole number from 0 to %d", models.MaxAmount)
	}
	return gpus, perGPU
}
