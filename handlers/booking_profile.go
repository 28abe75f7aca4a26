package handlers

import (
	"net/url"
	"strconv"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
)

func readProfile(r *form.Reader) (p models.Profile) {
	if r.Text("computing_share") != "" {
		p.Computing = new(form.Parse(r, "computing_share", models.ParseShare))
	}
	p.Bandwidth = form.Parse(r, "task_bandwidth", models.ParseBandwidth)
	return p
}

func setProfile(values url.Values, p models.Profile) {
	if p.Computing != nil {
		values.Set("computing_share", strconv.FormatFloat(*p.Computing, 'g', -1, 64))
	}
	if p.Bandwidth != 0 {
		values.Set("task_bandwidth", p.Bandwidth.String())
	}
}
