package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// PartRequest is models.Part. Its counts are pointers, so that a 0 that was typed is refused and not left out.
type PartRequest struct {
	Site       string   `json:"site,omitempty" doc:"Leave it out to let Berth choose." name:"site" placeholder:"NAME" predictor:"sites" help:"Default: Berth chooses."`
	Hosts      *int     `json:"hosts,omitempty" minimum:"1" maximum:"1000000" doc:"Whole hosts." name:"hosts" placeholder:"N" help:"Whole hosts."`
	Instances  *int     `json:"instances,omitempty" minimum:"1" maximum:"1000000" doc:"Slices of shared hosts, in place of hosts." name:"instances" placeholder:"N" help:"Slices of shared hosts."`
	Cores      *int     `json:"cores,omitempty" minimum:"1" maximum:"1000000" doc:"For each instance, or the least for each host; so are memory and gpus." name:"cores" placeholder:"N" help:"For each instance, or the least for each host."`
	Memory     string   `json:"memory,omitempty" example:"16GiB" name:"memory" placeholder:"SIZE" help:"Likewise, such as 16GiB."`
	GPUs       float64  `json:"gpus,omitempty" minimum:"0" maximum:"1000000" doc:"A whole number. Inside a block that shares GPUs, your part of one." name:"gpus" placeholder:"N" help:"Likewise."`
	Bandwidth  string   `json:"bandwidth,omitempty" doc:"Each instance's share of its host's network, which most clouds enforce only as a limit. For whole hosts, the least network." example:"1Gb/s" name:"bandwidth" placeholder:"RATE" help:"Likewise, such as 1Gb/s."`
	GPUModel   string   `json:"gpu_model,omitempty" name:"gpu-model" placeholder:"NAME" help:"Such as A100."`
	CPUModel   string   `json:"cpu_model,omitempty" doc:"Some of the model's name, in any letter case." example:"EPYC" name:"cpu-model" placeholder:"TEXT" help:"Some of the model's name."`
	Class      string   `json:"class,omitempty" doc:"One of a site's classes." name:"class" placeholder:"NAME" help:"One of the site's classes."`
	Labels     []string `json:"labels,omitempty" doc:"Each host must have them all." maxItems:"32" nullable:"false" name:"label" placeholder:"NAME" help:"Each host must have them all."`
	Speed      float64  `json:"speed,omitempty" doc:"The least, where an ordinary core has 1." name:"speed" placeholder:"N" help:"The least, where an ordinary core has 1."`
	Fabric     string   `json:"fabric,omitempty" example:"infiniband" name:"fabric" placeholder:"NAME" help:"Such as infiniband."`
	OneSubnet  bool     `json:"one_subnet,omitempty" name:"one-subnet" help:"Keep the hosts to one subnet."`
	Sharing    string   `json:"sharing,omitempty" doc:"For instances: shared (the default), dedicated or alone." name:"sharing" placeholder:"HOW" help:"For instances: shared, dedicated or alone."`
	Image      string   `json:"image,omitempty" doc:"A name, or NAME@VERSION." name:"image" placeholder:"NAME[@VERSION]" predictor:"images" help:"What the machines boot."`
	Datasets   []string `json:"datasets,omitempty" maxItems:"16" nullable:"false" doc:"The names of those that it reads." name:"dataset" placeholder:"NAME" predictor:"datasets" help:"Those that it reads."`
	Splittable bool     `json:"splittable,omitempty" doc:"It may span sites if no one has room, and then comes back as one part for each." name:"splittable" help:"It may span sites if no one has room."`
}

func (p PartRequest) model(invalid *models.Invalid, path string) models.Part {
	gpus, perGPU, ok := models.GPUCount(p.GPUs).Split()
	if !ok && p.GPUs > 0 && p.GPUs < models.MaxAmount {
		invalid.Add(path+"gpus", "use a whole number")
	}
	return models.Part{
		PerGPU: perGPU,
		Site:   p.Site, Hosts: OrZero(p.Hosts), Instances: OrZero(p.Instances),
		Size: models.Size{
			Cores: OrZero(p.Cores), GPUs: gpus,
			Memory:    parseUnlessEmpty(invalid, path+"memory", p.Memory, models.ParseBytes),
			Bandwidth: parseUnlessEmpty(invalid, path+"bandwidth", p.Bandwidth, models.ParseBandwidth),
		},
		GPUModel: p.GPUModel, CPUModel: p.CPUModel, Class: p.Class, Labels: p.Labels, Speed: p.Speed, Fabric: p.Fabric, OneSubnet: p.OneSubnet,
		Tenancy: models.Tenancy(p.Sharing), Image: p.Image, Datasets: p.Datasets, Splittable: p.Splittable,
	}
}

func partRequestOf(p *models.Part) PartRequest {
	return PartRequest{
		Site: p.Site, Hosts: OrNil(p.Hosts), Instances: OrNil(p.Instances),
		Cores: OrNil(p.Cores), GPUs: float64(p.GPUCount()), Memory: TextOf(p.Memory), Bandwidth: TextOf(p.Bandwidth),
		GPUModel: p.GPUModel, CPUModel: p.CPUModel, Class: p.Class, Labels: p.Labels, Speed: p.Speed, Fabric: p.Fabric, OneSubnet: p.OneSubnet,
		Sharing: string(p.Tenancy), Image: p.Image, Datasets: p.Datasets, Splittable: p.Splittable,
	}
}

// Part is where one part of a booking is.
type Part struct {
	Site      string   `json:"site"`
	Hosts     []string `json:"hosts" nullable:"false" doc:"Names. They can change until the booking starts."`
	Instances int      `json:"instances,omitempty"`
	Cores     int      `json:"cores,omitempty"`
	Memory    string   `json:"memory,omitempty"`
	GPUs      float64  `json:"gpus,omitempty" doc:"Whole, but for a part of one inside a block."`
	Sharing   string   `json:"sharing,omitempty"`
	Image     string   `json:"image,omitempty" doc:"With its version."`
	Datasets  []string `json:"datasets,omitempty" nullable:"false"`

	Reservation string `json:"reservation,omitempty" doc:"Its name at a Slurm site, once the site has secured it."`

	ReadyAt  *time.Time `json:"ready_at,omitempty"`
	Machines []Machine  `json:"machines,omitempty" nullable:"false" doc:"Given when one booking is read."`
}

func partOf(s *models.Seating) Part {
	p := s.Part
	return Part{
		Site: p.Site, Hosts: append([]string{}, s.Hosts...), Instances: p.Instances, Cores: p.Cores, Memory: TextOf(p.Memory), GPUs: float64(p.GPUCount()),
		Sharing: string(p.Tenancy), Image: p.Image, Datasets: p.Datasets,
	}
}

// Machine is a guest that Berth has booted for a part.
type Machine struct {
	Name      string `json:"name"`
	Host      string `json:"host"`
	State     string `json:"state" enum:"booting,running,migrating,stopping,off,gone,broken,unreachable"`
	Trouble   string `json:"trouble,omitempty"`
	AssumedUp bool   `json:"assumed_up,omitempty" doc:"It gave no sign of having booted, and counts as running since it has had the time to."`
	Address   string `json:"address,omitempty"`
	SSH       string `json:"ssh,omitempty"     doc:"The command that logs in."`
	Console   string `json:"console,omitempty" doc:"The end of its log, for those who may change the booking."`
}

// MachineOf gives a machine of a booking.
func MachineOf(m *models.Machine) Machine {
	return Machine{m.Name, m.Host, string(m.State), m.Trouble, m.AssumedUp, m.Address, m.SSH(), m.Console}
}
