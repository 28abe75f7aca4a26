package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-portal/berth/models"
)

// readTimeout is within Prometheus's own ten seconds, so that a stalled database is told from a stalled process.
const readTimeout = 5 * time.Second

// ReadBacklog asks the database, so every process gives the same figures.
type ReadBacklog func(context.Context) (models.Backlog, error)

// Describe names nothing beforehand, which Prometheus's library allows.
func (ReadBacklog) Describe(chan<- *prometheus.Desc) {}

// Collect gives only berth_database_up if the database does not answer.
func (read ReadBacklog) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(name, help string, value int) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, float64(value))
	}
	gauges := func(name, help, label string, values map[string]int) {
		description := prometheus.NewDesc(name, help, []string{label}, nil)
		for key, value := range values {
			metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), key)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	b, err := read(ctx)
	up := 1
	if err != nil {
		up = 0
	}
	gauge("berth_database_up", "1 if the database answers this process.", up)
	if err != nil {
		return
	}
	gauge("berth_steps_due", "Steps that wait for a worker.", b.DueSteps)
	gauge("berth_steps_longest_wait_seconds", "How long the first of them has waited.", int(b.LongestWait))
	gauge("berth_steps_failing", "Steps whose last try failed.", b.FailingSteps)
	gauge("berth_mail_unsent", "Mail that the server has not taken yet.", b.UnsentMail)
	gauges("berth_bookings", "Bookings that are not final.", "state", b.Bookings)
	gauges("berth_breaches", "Bookings that broke a guarantee, ever.", "contract", b.Breaches)
	gauges("berth_hosts_down", "Hosts that are marked down.", "site", b.HostsDown)
	gauges("berth_site_silent", "1 if the site did not answer its last survey.", "site", b.Silent)
}
