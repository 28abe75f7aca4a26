package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-portal/berth/models"
)

const (
	probeTimeout = 2 * time.Second
	// leastRoom is too little to go on with, unless it is more than a hundredth of the disk.
	leastRoom = 64 * models.MiB
)

// ErrDiskFull says that the database or the data folder can soon, or already, not be written.
var ErrDiskFull = errors.New("the data folder's disk is full")

// CheckDisk gives ErrDiskFull, or the room that is left.
func (s Settings) CheckDisk() (free models.Bytes, err error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(s.Data, &disk); err != nil {
		return 0, fmt.Errorf("the data folder cannot be read: %w", err)
	}
	block := models.Bytes(disk.Bsize)
	free, size := models.Bytes(disk.Bavail)*block, models.Bytes(disk.Blocks)*block
	switch {
	case free < min(leastRoom, size/100):
		return free, fmt.Errorf("%w: it has %s left", ErrDiskFull, free.Rounded())
	case disk.Files > 0 && disk.Ffree == 0:
		return free, fmt.Errorf("%w: it can hold no more files", ErrDiskFull)
	}
	return free, nil
}

// ready tells a load balancer or a monitor whether bookings would be taken and started. Anyone may ask, so it names no path or host.
func (p *Portal) ready(c echo.Context) error {
	answers := func(check func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(c.Request().Context(), probeTimeout)
		defer cancel()
		return check(ctx) == nil
	}
	var faults []string
	if !p.loaded.Load() {
		faults = append(faults, "loading the calendar")
	}
	if !answers(p.app.Store.Ping) {
		faults = append(faults, "the database does not answer")
	}
	if _, err := p.app.Settings.CheckDisk(); err != nil {
		faults = append(faults, err.Error())
	}
	if p.app.Settings.RedisURL != "" && !answers(p.app.Settings.CheckRedis) {
		faults = append(faults, "Redis does not answer, or takes no writes, so nothing starts or ends")
	}
	if faults != nil {
		return c.String(http.StatusServiceUnavailable, strings.Join(faults, "\n")+"\n")
	}
	return c.String(http.StatusOK, "ready\n")
}
