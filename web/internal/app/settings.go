package app

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// Settings are each a flag and a BERTH_ environment variable. An empty one means its default.
type Settings struct {
	Demo        bool   `help:"Use the demo, which has a database of its own and signs anyone in."`
	Data        string `placeholder:"FOLDER" help:"Holds the SQLite file, the key to the database's secrets, images and what applications write. Default: berth in the user's data directory."`
	Listen      string `placeholder:"HOST:PORT" help:"Where to listen; port 0 takes a free one. Default: 127.0.0.1:8080."`
	PublicURL   string `name:"public-url" placeholder:"URL" help:"The address that people use. Default: http:// and the listen address."`
	SessionsURL string `name:"sessions-url" placeholder:"URL" help:"Where notebooks open, each at a host of its own: https://*.sessions.example.net. Default: http://*.localhost on a loopback portal, and otherwise nowhere."`

	MetricsListen string `placeholder:"HOST:PORT" help:"Where to answer Prometheus, at /metrics and with no sign-in. Default: nowhere."`

	DatabaseURL string `name:"database-url" placeholder:"URL" help:"PostgreSQL, as postgres://user:password@host/database. Default: SQLite in the data folder."`
	RedisURL    string `name:"redis-url" placeholder:"URL" help:"Redis, as redis://:password@host:6379/0. Default: one inside the process."`

	OIDCIssuer       string `name:"oidc-issuer" placeholder:"URL" help:"The identity provider. Without one, only API tokens work."`
	OIDCClientID     string `name:"oidc-client-id" placeholder:"ID" help:"Berth's client at the provider."`
	OIDCClientSecret string `name:"oidc-client-secret" placeholder:"SECRET" help:"That client's secret. Prefer the variable: others on the machine can read flags."`
	OIDCScopes       string `name:"oidc-scopes" placeholder:"SCOPES" help:"The scopes to ask for, with spaces between. Default: email, profile and the group scopes that the provider offers and allows."`
	OIDCTrustEmail   bool   `name:"oidc-trust-email" help:"Take the provider's addresses for verified, unless it says that they are not. CILogon needs this."`
	OIDCGroupClaims  string `name:"oidc-group-claims" placeholder:"CLAIMS" help:"The claims that hold groups, with spaces between. Default: groups wlcg.groups entitlements eduperson_entitlement."`

	SMTPURL      string `name:"smtp-url" placeholder:"URL" help:"The mail server: smtp://host:587 for STARTTLS, smtps://host:465 for TLS, or smtp+plain://host:25. Default: no mail."`
	SMTPUser     string `name:"smtp-user" placeholder:"NAME" help:"Who Berth signs in to it as. Default: nobody."`
	SMTPPassword string `name:"smtp-password" placeholder:"SECRET" help:"That user's password. Prefer the variable."`
	MailFrom     string `placeholder:"ADDRESS" help:"Whom mail comes from, such as Berth <berth@example.org>."`

	ImageSources string `placeholder:"LIST" help:"Where images may be fetched from: addresses such as https://images.example.org/public/, and any private networks that those lead to. Default: nowhere."`
	ImageLimit   string `placeholder:"SIZE" help:"The largest file of an image. Default: 64GiB."`

	CommunityStorage string `placeholder:"SIZE" help:"The most that one community's images may take; 0 for no quota. Default: 256GiB."`
	PersonStorage    string `placeholder:"SIZE" help:"The most that one person's images and job logs may take; 0 for no quota. Default: 128GiB."`
	DiskFloor        string `placeholder:"SIZE" help:"The free space on the data folder's disk that no upload may take; 0 for none. Default: a twentieth of the disk, up to 5GiB."`

	SurveyEvery string `placeholder:"LENGTH" help:"How often each site is compared with the calendar. Default: 15s."`

	RateLimit  float64 `default:"50" placeholder:"N" help:"Requests a second for each user; 0 for no limit. Default: ${default}."`
	WorkerName string  `placeholder:"NAME" help:"The name by which a local site chooses this worker. Default: the host's name."`
}

// CheckShared refuses to split portal and workers over processes that could not reach each other.
func (s Settings) CheckShared(what string) error {
	var missing []string
	if s.DatabaseURL == "" {
		missing = append(missing, "BERTH_DATABASE_URL")
	}
	if s.RedisURL == "" {
		missing = append(missing, "BERTH_REDIS_URL")
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%s needs a PostgreSQL and a Redis that all processes share: set %s, or run everything in one process with plain berth serve",
		what, strings.Join(missing, " and "))
}

// Database names it for people, with no password.
func (s Settings) Database() string {
	if s.DatabaseURL != "" {
		return "the PostgreSQL database"
	}
	return s.sqliteFile()
}

func (s Settings) sqliteFile() string { return filepath.Join(s.Data, "berth.db") }

// Public is the start of every link, for a process that is not listening itself.
func (s Settings) Public() string { return cmp.Or(s.PublicURL, "http://"+s.Listen) }

// Resolved checks the settings and fills in the defaults, all but the public URL, which may depend on the port.
func (s Settings) Resolved() (_ Settings, err error) {
	s.Listen = cmp.Or(s.Listen, "127.0.0.1:8080")
	s.PublicURL = strings.TrimRight(s.PublicURL, "/")
	if err := s.check(); err != nil {
		return s, err
	}
	if s.WorkerName == "" {
		if s.WorkerName, err = os.Hostname(); err != nil {
			return s, fmt.Errorf("set BERTH_WORKER_NAME: %w", err)
		}
	}
	if s.Data == "" {
		if s.Data, err = defaultDataFolder(); err != nil {
			return s, fmt.Errorf("set BERTH_DATA: %w", err)
		}
	}
	if s.Demo {
		s.Data = filepath.Join(s.Data, "demo")
	}
	s.Data, err = filepath.Abs(s.Data)
	return s, err
}

func (s Settings) check() error {
	var faults []error
	if public, err := url.Parse(s.PublicURL); s.PublicURL != "" &&
		(err != nil || public.Host == "" || s.PublicURL != "http://"+public.Host && s.PublicURL != "https://"+public.Host) {
		faults = append(faults, errors.New("BERTH_PUBLIC_URL: write a scheme and a host with no path, such as https://berth.example.org"))
	}
	faults = append(faults, checkPassword("BERTH_DATABASE_URL", s.DatabaseURL), checkPassword("BERTH_REDIS_URL", s.RedisURL))
	for name, address := range map[string]string{"BERTH_LISTEN": s.Listen, "BERTH_METRICS_LISTEN": s.MetricsListen} {
		_, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil && address != "" {
			faults = append(faults, fmt.Errorf("%s: write a host and a port up to 65535, such as 127.0.0.1:8080", name))
		}
	}
	if s.RateLimit < 0 || math.IsNaN(s.RateLimit) || s.RateLimit > 1e9 {
		faults = append(faults, errors.New("BERTH_RATE_LIMIT: write a number of requests a second, or 0 for no limit"))
	}
	if _, err := s.Origins(); err != nil {
		faults = append(faults, err)
	}
	if _, err := s.surveyEvery(); err != nil {
		faults = append(faults, err)
	}
	if (s.OIDCIssuer == "") != (s.OIDCClientID == "") {
		faults = append(faults, errors.New("set both BERTH_OIDC_ISSUER and BERTH_OIDC_CLIENT_ID, or neither"))
	}
	if _, err := s.mailer(); !errors.Is(err, ErrNoMail) {
		faults = append(faults, err)
	}
	_, err := s.disks()
	faults = append(faults, err)
	if s.Demo {
		faults = append(faults, s.checkDemo())
	}
	return errors.Join(faults...)
}

// checkPassword refuses an address in which some of the password would be taken for a host or a path, since errors repeat those.
func checkPassword(name, address string) error {
	_, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
		return fmt.Errorf("%s: in a user or a password, write @ as %%40, / as %%2F, ? as %%3F and # as %%23", name)
	}
	return nil
}

// disks is where the files of images are kept, and what may come there.
func (s Settings) disks() (folder disks.Folder, err error) {
	folder.Path = filepath.Join(s.Data, "images")
	if folder.Limit, err = models.ParseBytes(cmp.Or(s.ImageLimit, "64GiB")); err != nil {
		return folder, fmt.Errorf("BERTH_IMAGE_LIMIT: %w", err)
	}
	if folder.Sources, err = disks.ParseSources(s.ImageSources); err != nil {
		return folder, fmt.Errorf("BERTH_IMAGE_SOURCES: %w", err)
	}
	for _, quota := range []struct {
		name, text string
		into       *models.Bytes
	}{
		{"BERTH_COMMUNITY_STORAGE", cmp.Or(s.CommunityStorage, "256GiB"), &folder.Quotas.Community},
		{"BERTH_PERSON_STORAGE", cmp.Or(s.PersonStorage, "128GiB"), &folder.Quotas.Person},
		{"BERTH_DISK_FLOOR", cmp.Or(s.DiskFloor, disks.DefaultFloor(s.Data).String()), &folder.Quotas.Floor},
	} {
		if quota.text == "0" {
			continue
		}
		if *quota.into, err = models.ParseBytes(quota.text); err != nil {
			return folder, fmt.Errorf("%s: %w", quota.name, err)
		}
	}
	return folder, nil
}

func defaultDataFolder() (string, error) {
	if folder := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(folder) {
		return filepath.Join(folder, "berth"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "berth"), err
}
