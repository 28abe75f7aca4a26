package session

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
)

// What is published reaches other processes and instructions that people paste, so it can hold nothing that would need quoting.
var publishable = regexp.MustCompile(`^([a-z][a-z0-9_]{0,31})=([A-Za-z0-9_.:/@,+=%-]{0,500})$`)

// A console may put its own words before a line.
var reportLine = regexp.MustCompile(`(?m)^.*?berth: (master|worker|ready|idle|busy|checkpoint|exit)\b(.*)\n`)

// Note takes in the processes that a site has just reported for a part. A report
// has only its end, so each adds to what that attempt was known to have said.
func (s *Session) Note(part int, seen []models.Process) {
	for _, p := range seen {
		p.BookingID, p.Part, p.Output = s.ID, part, s.withoutToken(p.Output)
		at, known := slices.BinarySearchFunc(s.Processes, p, func(a, b models.Process) int { return (a.Part-b.Part)<<32 + a.Rank - b.Rank })
		if !known {
			s.Processes = slices.Insert(s.Processes, at, p)
		}
		last := s.Processes[at]
		if last.Attempt == p.Attempt {
			p.Progress = last.Progress
		}
		read(&p)
		// A site forgets a job some time after its end, and a console scrolls.
		if known && last.Attempt == p.Attempt && last.ExitCode != nil && p.ExitCode == nil {
			continue
		}
		s.Processes[at] = p
	}
}

// withoutToken is for output, which more people see than may connect. A server often logs the address that admits its users.
// A script has no instructions to connect, so printing the token is how its owner learns it.
func (s *Session) withoutToken(output string) string {
	if s.Keys.Token == "" || s.Run.Script != "" {
		return output
	}
	return strings.ReplaceAll(output, s.Keys.Token, "[token]")
}

func read(p *models.Process) {
	for _, line := range reportLine.FindAllStringSubmatch(p.Report, -1) {
		word, rest := line[1], strings.Fields(line[2])
		switch word {
		case "master":
			p.Progress.Master = values(rest)
		case "worker":
			p.Progress.Worker = values(rest)
		case "ready":
			p.Progress.Ready = true
		case "checkpoint":
			p.Progress.Checkpoints, _ = strconv.Atoi(strings.Join(rest, ""))
		case "idle", "busy":
			p.Progress.Idle = word == "idle"
		}
	}
	p.Report = ""
}

func values(words []string) map[string]string {
	published := map[string]string{}
	for _, word := range words[:min(len(words), 32)] {
		if pair := publishable.FindStringSubmatch(word); pair != nil {
			published[pair[1]] = pair[2]
		}
	}
	return published
}

// InMachine gives a launch's script as a machine runs it, with its report among its output.
func InMachine(script string) string {
	if script == "" {
		return ""
	}
	return "exec 3>&1\nexport HOME=${HOME:-/root}\n(\n" + script + "\n)\necho \"berth: exit $?\"\n"
}

// OfMachines gives the processes of the launches that run in machines, from their consoles.
func OfMachines(launches []models.Launch, machines []models.Machine) (processes []models.Process) {
	for _, m := range machines {
		i := slices.IndexFunc(launches, func(l models.Launch) bool { return l.Rank == m.Rank })
		if i < 0 || m.State == models.Gone {
			continue
		}
		p := models.Process{Rank: m.Rank, Attempt: launches[i].Attempt, Host: m.Host, Report: m.Console, Waiting: m.State == models.Booting}
		p.Running = m.State == models.Running || m.State == models.Migrating
		for _, line := range reportLine.FindAllStringSubmatch(m.Console, -1) {
			if code, err := strconv.Atoi(strings.TrimSpace(line[2])); line[1] == "exit" && err == nil {
				p.Waiting, p.Running, p.ExitCode = false, false, &code
			}
		}
		if m.State == models.Off && p.ExitCode == nil {
			p.ExitCode = new(0) // Its own script powered it off.
		}
		processes = append(processes, p)
	}
	return processes
}
