// Package metrics tells Prometheus how one process, and the whole installation,
// is doing. The services report to it through plain functions, and do not know of it.
package metrics

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/berth-portal/berth/models"
)

// Metrics are one process's.
type Metrics struct {
	registry           *prometheus.Registry
	requests, refusals *prometheus.CounterVec
	answering          *prometheus.HistogramVec
	lateness           *prometheus.HistogramVec
	lockWait, lockHeld prometheus.Observer
}

// New gives them, with a backlog that is read at each scrape.
func New(read ReadBacklog) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), read)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	brief := []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30}
	return &Metrics{
		registry:  registry,
		requests:  counter("berth_requests_total", "Requests that were answered.", "method", "route", "status"),
		refusals:  counter("berth_refusals_total", "Bookings and changes that did not fit.", "action"),
		answering: histogram("berth_request_duration_seconds", "The time to answer a request.", brief, "route"),
		lateness:  histogram("berth_step_lateness_seconds", "From a step's time until a worker began it.", []float64{.25, .5, 1, 2, 5, 15, 60, 300}, "duty"),
		lockWait:  histogram("berth_lock_wait_seconds", "The wait for the calendar lock.", brief).WithLabelValues(),
		lockHeld:  histogram("berth_lock_held_seconds", "From taking the calendar lock to letting it go.", brief).WithLabelValues(),
	}
}

// Handler answers a scrape.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// Answered counts a request.
func (m *Metrics) Answered(method, route string, status int, took time.Duration) {
	// Strangers choose the method, and each new one would be kept for ever.
	if !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, method) {
		method = "other"
	}
	m.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	m.answering.WithLabelValues(route).Observe(took.Seconds())
}

// Refused counts a refusal.
func (m *Metrics) Refused(action string) { m.refusals.WithLabelValues(action).Inc() }

// Began records how late a step is.
func (m *Metrics) Began(step *models.Step, late time.Duration) {
	m.lateness.WithLabelValues(cmp.Or(string(step.Duty), "booking")).Observe(late.Seconds())
}

// Locked records one use of the calendar lock, or one wait that was given up.
func (m *Metrics) Locked(waited, held time.Duration) {
	m.lockWait.Observe(waited.Seconds())
	m.lockHeld.Observe(held.Seconds())
}
