package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/alecthomas/kong"

	"github.com/berth-portal/berth/jobs/drivers/slurm"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/inventory/federation"
)

const importTimeout = 5 * time.Minute

type slurmImportCommand struct {
	Site              string   `placeholder:"NAME" help:"The site's name. Default: the cluster's."`
	CommandPrefix     words    `placeholder:"WORD" help:"What Slurm's commands run behind, such as ssh and a host. Repeat the flag for each word."`
	Email             string   `required:"" placeholder:"TEMPLATE" help:"Each user's address, such as {login}@example.org."`
	Operator          []string `placeholder:"EMAIL" help:"Who runs the portal. It may be repeated."`
	Conf              string   `placeholder:"PATH" help:"The cluster's slurm.conf. Default: SLURM_CONF, as the commands find it."`
	Helper            string   `placeholder:"PATH" help:"Where berth-job is installed, if sudo allows only that."`
	SkipAccount       []string `placeholder:"ACCOUNT" help:"An account that gets no community. It may be repeated."`
	FollowAccounts    bool     `help:"Have memberships follow sacctmgr from then on."`
	ChargeOutsideJobs bool     `help:"Charge contracts for the jobs that members submit themselves."`
}

// words takes what follows its flag as it is, also if that has commas or begins with a dash.
type words []string

func (w *words) Decode(ctx *kong.DecodeContext) error {
	word := ctx.Scan.Pop()
	if word.IsEOL() {
		return errors.New("expected a word")
	}
	*w = append(*w, fmt.Sprint(word.Value))
	return nil
}

// Run needs no database, so it may be run anywhere that reaches the cluster as the workers will.
func (c slurmImportCommand) Run(ctx context.Context, in invocation) error {
	options := federation.ImportOptions{Site: c.Site, Operators: c.Operator, Slurm: models.SlurmSettings{
		Conf: c.Conf, CommandPrefix: c.CommandPrefix, Jobs: models.SlurmJobs{Helper: c.Helper},
		Email: c.Email, SkipAccounts: c.SkipAccount, FollowAccounts: c.FollowAccounts, ChargeOutsideJobs: c.ChargeOutsideJobs,
	}}
	if err := options.Check(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	var at models.Site
	at.Settings.Slurm = options.Slurm
	found, err := slurm.Driver{}.Describe(ctx, at)
	if err != nil {
		return fmt.Errorf("%w\nthe cluster could not be read: check --command-prefix or --conf, and that the controller runs", err)
	}
	text, notes, err := federation.Import(found, options)
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, note)
	}
	if err != nil {
		return err
	}
	_, err = in.out.Write(text)
	return err
}
