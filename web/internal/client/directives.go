package client

import (
	"cmp"

	"github.com/berth-portal/berth/handlers/api/wire"
	"github.com/berth-portal/berth/scheduler/formats/sbatch"
)

// readDirectives has a script's #SBATCH lines stand in for flags. As with sbatch, a flag wins.
func readDirectives(s *session, r *wire.BookingRequest) error {
	job := sbatch.Read(r.Script)
	for _, ignored := range job.Ignored {
		s.notes.line("This #SBATCH line has no effect: %s.", ignored)
	}
	r.Name = cmp.Or(r.Name, job.Name)
	if r.Duration == "" && job.Length > 0 {
		r.Duration = job.Length.String()
	}
	if len(r.Parts) > 1 || len(r.Parts) == 1 && cmp.Or(r.Parts[0].Hosts, r.Parts[0].Instances) != nil {
		return nil // The flags have said what to book, so the script's sizes and its directory are for some other place.
	}
	r.Directory = cmp.Or(r.Directory, job.Directory)
	if r.Script == "" {
		return nil
	}
	if r.Parts == nil {
		r.Parts = []wire.PartRequest{{}}
	}
	p := &r.Parts[0]
	p.Hosts = wire.OrNil(job.Part.Hosts)
	if p.Hosts == nil {
		p.Instances = new(max(1, job.Part.Instances)) // As sbatch does, for a script that says nothing.
	}
	p.Cores, p.GPUs = cmp.Or(p.Cores, wire.OrNil(job.Part.Cores)), cmp.Or(p.GPUs, float64(job.Part.GPUs))
	if p.Memory == "" && job.Part.Memory > 0 {
		p.Memory = job.Part.Memory.String()
	}
	return nil
}
