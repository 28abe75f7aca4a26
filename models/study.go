package models

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Study is a question that a replay over several sites answers.
type Study string

// The studies.
const (
	// StudyJoint compares joint allocation with placing one job at a time.
	StudyJoint Study = "joint"
	// StudyFiles compares close-to-files with worst-fit.
	StudyFiles Study = "files"
	// StudyClaiming compares incremental claiming with claiming at once.
	StudyClaiming Study = "claiming"
	// StudyImages compares forecasting which images hosts will need with only caching them.
	StudyImages Study = "images"
)

// Studies lists them.
func Studies() []Study { return []Study{StudyJoint, StudyFiles, StudyClaiming, StudyImages} }

// ModelSite is a site in a replay: some one-core hosts of one speed.
type ModelSite struct {
	Hosts int     `json:"hosts"`
	Speed float64 `json:"speed"`
}

// Testbed is the federation of a replay over several sites, and what is asked of it.
type Testbed struct {
	Study  Study       `json:"study"`
	Sites  []ModelSite `json:"sites"`
	Uplink Bandwidth   `json:"uplink_mbps"`
	// Dataset is the size of what each job reads, in the studies that have files, or of its image.
	Dataset Bytes `json:"dataset_bytes"`
}

// The testbed that is used unless another is given, as it is written.
const (
	DefaultModelSites = "32x1.6,32x1.3,32x1,32x0.7"
	DefaultUplink     = "1Gb/s"
	DefaultDataset    = "50GiB"
)

const (
	maxModelSites = 16
	maxImageHosts = 1000
	maxDataset    = 1024 * TiB
)

// ParseTestbed reads one as it is written in a form or in flags. The error is Invalid, and its fields are named like the arguments.
func ParseTestbed(study, sites, uplink, dataset string) (*Testbed, error) {
	var invalid Invalid
	t := &Testbed{Study: Study(study)}
	if !slices.Contains(Studies(), t.Study) {
		invalid.Add("study", "use joint, files, claiming or images")
	}
	if t.Study == StudyImages {
		// This study has defaults of its own, from the paper that it follows.
		sites, dataset = strings.Replace(sites, DefaultModelSites, "35", 1), strings.Replace(dataset, DefaultDataset, "2GB", 1)
	}
	var ok bool
	t.Sites, ok = parseModelSites(sites)
	if t.Study == StudyImages {
		if len(t.Sites) != 1 || t.Sites[0].Hosts > maxImageHosts {
			invalid.Add("sites", "give the one site's number of hosts, up to %d", maxImageHosts)
		}
	} else if !ok {
		invalid.Add("sites", "list 2 to %d sites as hosts (up to %d) and speed (0.01 to %d), such as %s", maxModelSites, MaxAmount, MaxSpeed, DefaultModelSites)
	}
	var err error
	if t.Uplink, err = ParseBandwidth(uplink); err != nil {
		invalid.Add("uplink", "%v", err)
	}
	if t.Dataset, err = ParseBytes(dataset); err != nil {
		invalid.Add("dataset", "%v", err)
	} else if t.Dataset > maxDataset {
		invalid.Add("dataset", "use at most %s", maxDataset)
	}
	return t, invalid.Err()
}

func parseModelSites(text string) (sites []ModelSite, ok bool) {
	for _, item := range strings.SplitN(text, ",", maxModelSites+1) {
		hosts, speed, hasSpeed := strings.Cut(item, "x")
		if !hasSpeed {
			speed = "1"
		}
		// A number that cannot be read comes out as zero or too large, and the range check refuses it.
		var s ModelSite
		s.Hosts, _ = strconv.Atoi(strings.TrimSpace(hosts))
		s.Speed, _ = strconv.ParseFloat(strings.TrimSpace(speed), 64)
		if s.Hosts < 1 || s.Hosts > MaxAmount || !(s.Speed >= 0.01 && s.Speed <= MaxSpeed) {
			return nil, false
		}
		sites = append(sites, s)
	}
	return sites, len(sites) >= 2 && len(sites) <= maxModelSites
}

// Hosts counts those of all its sites.
func (t *Testbed) Hosts() (hosts int) {
	for _, site := range t.Sites {
		hosts += site.Hosts
	}
	return hosts
}

// Processors is the size of the machine that a log is read for. Zero is the log's own.
func (t *Testbed) Processors() int {
	if t.Study == StudyImages {
		return 0
	}
	return t.Hosts()
}

func (t *Testbed) String() string {
	if t.Study == StudyImages {
		return fmt.Sprintf("%s with a link of %s and images of %s", Count(t.Hosts(), "host"), t.Uplink, t.Dataset.Rounded())
	}
	var sites []string
	for _, site := range t.Sites {
		sites = append(sites, fmt.Sprintf("%dx%g", site.Hosts, site.Speed))
	}
	text := strings.Join(sites, ", ") + " with uplinks of " + t.Uplink.String()
	if t.Study != StudyJoint {
		text += " and datasets of " + t.Dataset.String()
	}
	return text
}

// SolverStrategy names the one that is tried only where a solver is installed.
const SolverStrategy = "joint, solver"

// StrategyResult is how a log fared over several sites under one strategy. Times are means over its jobs, in seconds.
type StrategyResult struct {
	Strategy string `json:"strategy"`
	// Baseline marks those that the others are measured against.
	Baseline bool `json:"baseline"`
	Jobs     int  `json:"jobs"`
	// Response is from submission to end, of which Wait is until the start.
	Response float64 `json:"mean_response"`
	Wait     float64 `json:"mean_wait"`
	MaxWait  float64 `json:"max_wait"`
	// Split counts the jobs that ran at several sites.
	Split int `json:"split"`
	// Asked counts the sets of jobs that were put to the solver. It Answered some at least as well as local search, and Bettered some.
	Asked    int `json:"solver_asked,omitempty"`
	Answered int `json:"solver_answered,omitempty"`
	Bettered int `json:"solver_bettered,omitempty"`
	// Moved is all the data that was sent.
	Moved float64 `json:"moved_bytes,omitempty"`
	// Gained and Wasted are all the host-seconds from placement to claim, and from claim to start or release.
	Gained float64 `json:"gained,omitempty"`
	Wasted float64 `json:"wasted,omitempty"`
	// Requeued counts the last tries that failed. LocalWait is that of the sites' own users' jobs, which no other measure includes.
	Requeued  int     `json:"requeued,omitempty"`
	LocalWait float64 `json:"local_mean_wait,omitempty"`
	// Guessed counts the copies of images that forecasts sent, and Hits those of them that a job then used. Unhindered jobs waited for no image.
	Guessed    int `json:"forecast_copies,omitempty"`
	Hits       int `json:"forecast_hits,omitempty"`
	Unhindered int `json:"without_wait,omitempty"`
}

// Gain is the share by which the result's response time, or in the study of images its wait, beats the best baseline's. It is negative if it is worse.
func (s StrategyResult) Gain(study Study, among []StrategyResult) float64 {
	measure := func(s StrategyResult) float64 {
		return map[bool]float64{true: s.Wait, false: s.Response}[study == StudyImages]
	}
	best := 0.0
	for _, other := range among {
		if other.Baseline && (best == 0 || measure(other) < best) {
			best = measure(other)
		}
	}
	if best == 0 {
		return 0
	}
	return 1 - measure(s)/best
}
