package app

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// ServeMetrics answers at an address of its own, so that no proxy in front of the
// portal can pass strangers on to it. The address is empty if none is set.
func (a *App) ServeMetrics(ctx context.Context) (address string, stop func(), err error) {
	if a.Settings.MetricsListen == "" {
		return "", func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.Settings.MetricsListen)
	if err != nil {
		return "", nil, fmt.Errorf("%w: give each process a BERTH_METRICS_LISTEN of its own, such as 127.0.0.1:9465", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", a.metrics.Handler())
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { _ = server.Serve(listener) }() // If it fails, Prometheus says so.
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}
