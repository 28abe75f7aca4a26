package site

import (
	"context"

	"github.com/berth-portal/berth/models"
)

// Accountant is a driver for a cluster that keeps accounts of its own.
type Accountant interface {
	// Surroundings looks at the machine on which the cluster's commands run, and at some of its logins.
	Surroundings(ctx context.Context, site models.Site, logins []string) (Surroundings, error)
	// EndedRuns reads what ran under some accounts, and ended within a span or on its last edge.
	EndedRuns(ctx context.Context, site models.Site, accounts []string, ended models.Span) ([]Run, error)
	// AccountingLags reports whether the controller has records that its accounting database still lacks.
	AccountingLags(ctx context.Context, site models.Site) (bool, error)
}

// Surroundings are what a cluster's commands find where they run.
type Surroundings struct {
	// Self is the login that runs them. Conf and TimeZone may be empty.
	Self, Conf, TimeZone string
	// System marks the logins that are the system's, and has only those that are known there.
	System map[string]bool
}

// Run is a stretch of a job that is over, in which it had the same resources throughout.
type Run struct {
	models.JobRun
	models.Span
	// Length leaves out the time for which it was suspended.
	Length         models.Seconds
	Login, Account string
	Nodes          []string
	Resources      models.Resources
	// Reservation is the name of the one that it ran in, if any.
	Reservation string
}

// LicencesSuffix ends the name of a booking's reservation that has licences and no nodes.
const LicencesSuffix = "licences"

// Description is all that is read of a cluster to write its federation file.
type Description struct {
	Surroundings
	Rules *models.ClusterRules
	Hosts []models.Host
	// AccountingProblem says why the accounting database, if there is one, could not be read.
	AccountingProblem error
	CannotReserve     bool
}
