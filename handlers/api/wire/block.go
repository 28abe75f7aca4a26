package wire

import "github.com/berth-portal/berth/models"

// Share is models.Share.
type Share struct {
	Cores  *int     `json:"cores,omitempty" minimum:"1" maximum:"1000000" name:"cores" placeholder:"N" help:"Makes it a block, of which each member may use so many cores at once."`
	Memory string   `json:"memory,omitempty" example:"4GiB" name:"memory" placeholder:"SIZE" help:"Likewise, such as 4GiB."`
	GPUs   *float64 `json:"gpus,omitempty" minimum:"0" nullable:"false" doc:"A whole number, or an equal part of one, such as 0.25." name:"gpus" type:"gpus" placeholder:"N" help:"Likewise: a whole number, or a part such as 1/4."`
}

func (s *Share) model(invalid *models.Invalid) *models.Share {
	if s == nil {
		return nil
	}
	return &models.Share{Cores: OrZero(s.Cores), Memory: parseUnlessEmpty(invalid, "each.memory", s.Memory, models.ParseBytes), GPUs: (*models.GPUCount)(s.GPUs)}
}

func shareOf(s *models.Share) *Share {
	if s == nil {
		return nil
	}
	return &Share{Cores: OrNil(s.Cores), Memory: TextOf(s.Memory), GPUs: (*float64)(s.GPUs)}
}

// Program is what a block's members run.
type Program struct {
	Application string            `json:"application,omitempty"`
	Parameters  map[string]string `json:"parameters,omitempty"`
	Script      string            `json:"script,omitempty"`
	SetUp       string            `json:"setup,omitempty"`
	Directory   string            `json:"directory,omitempty"`
}

// Run gives all but the application.
func (p Program) Run() models.Run {
	return models.Run{Parameters: p.Parameters, Script: p.Script, SetUp: p.SetUp, Directory: p.Directory}
}

// Block is what a block's members should know of it.
type Block struct {
	Program
	Accept  string `json:"accept,omitempty" doc:"Give this in a request inside the block, to accept that these lines run as you."`
	OwnJobs bool   `json:"own_jobs"`
}

func blockOf(b *models.Booking) *Block {
	if !b.IsBlock() {
		return nil
	}
	block := &Block{Program: Program{b.Application, b.Run.Parameters, b.Run.Script, b.Run.SetUp, b.Run.Directory}, OwnJobs: b.OwnJobs}
	if b.NeedsAccepting() {
		block.Accept = b.ProgramDigest()
	}
	return block
}
