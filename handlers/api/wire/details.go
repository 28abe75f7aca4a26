package wire

import (
	"github.com/berth-portal/berth/models"
)

// PublicDetails are the Details that an answer gives to everyone who may read the booking.
type PublicDetails struct {
	Application string            `json:"application,omitempty" doc:"What to run on the hosts." name:"application" group:"To run" placeholder:"NAME" predictor:"applications" help:"Such as dask or mpi."`
	Answers     map[string]string `json:"answers,omitempty" doc:"To its instruments' questions, by their keys, such as cost_code." name:"answer" mapsep:"none" group:"What" placeholder:"KEY=TEXT" help:"To an instrument's question, such as cost_code=A12. Repeat it for more."`
}

// Details are models.Details, in a request for a booking or for one of a workflow's.
type Details struct {
	PublicDetails
	Parameters   map[string]string `json:"parameters,omitempty" doc:"For the application, by name." name:"parameter" mapsep:"none" group:"To run" placeholder:"NAME=VALUE" help:"For the application. Repeat it for more."`
	Script       string            `json:"script,omitempty" doc:"In place of an application, up to 64 KiB." kong:"-"`
	SetUp        string            `json:"setup,omitempty" doc:"Shell lines that run first, such as module load." name:"setup" group:"To run" placeholder:"LINES" help:"Shell lines that run first, such as module load."`
	Directory    string            `json:"directory,omitempty" doc:"Where it runs." name:"directory" group:"To run" placeholder:"PATH" help:"Where it runs."`
	Inputs       []string          `json:"inputs,omitempty" nullable:"false" doc:"Files or folders, by their paths from your home at the site. It runs in a new folder that has copies of them." kong:"-"`
	LeastWorkers int               `json:"least_workers,omitempty" doc:"Start with so few, if others fail." name:"least-workers" group:"To run" placeholder:"N" help:"Start with so few, if others fail."`
	UserData     string            `json:"user_data,omitempty" doc:"For cloud-init in each machine, up to 32 KiB." kong:"-"`
}

func (d Details) model() models.Details {
	return models.Details{
		Application: d.Application, Answers: d.Answers, UserData: d.UserData,
		Run: models.Run{Parameters: d.Parameters, Script: d.Script, SetUp: d.SetUp, Directory: d.Directory, Inputs: d.Inputs, LeastWorkers: d.LeastWorkers},
	}
}

func publicDetailsOf(d models.Details) PublicDetails {
	return PublicDetails{Application: d.Application, Answers: d.Answers}
}

func detailsOf(d models.Details) Details {
	return Details{
		PublicDetails: publicDetailsOf(d), UserData: d.UserData,
		Parameters: d.Run.Parameters, Script: d.Run.Script, SetUp: d.Run.SetUp, Directory: d.Run.Directory, Inputs: d.Run.Inputs, LeastWorkers: d.Run.LeastWorkers,
	}
}
