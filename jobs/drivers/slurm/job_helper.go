package slurm

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
)

var (
	//go:embed job_helper.sh
	helperScript string
	//go:embed job_member.sh
	memberScript string
	//go:embed job_batch.sh
	batchRuntime string
	//go:embed job_wait.sh
	waitScript string
	//go:embed job_placeholder.sh
	placeholderRuntime string
)

// helperVersion changes whenever an installed helper would misread Berth.
const helperVersion = "2"

// accountRefusal says why nothing can be done as a member.
type accountRefusal string

func (r accountRefusal) Error() string { return string(r) }

// A prefix such as ssh may say other things first, and need not pass on an exit status.
var refusedLine = regexp.MustCompile(`(?m)^(?:berth-job refuses: (.*)|(sudo: (?:a password is required|unknown user|.*command not found).*|.* is not (?:allowed to|in the sudoers).*))$`)

// jobPrefix begins the names of a part's jobs, and names the folder of their files.
func jobPrefix(work site.Work) string {
	return fmt.Sprintf("%s%s-%d", site.NamePrefix(work.Site), work.UID, work.Part)
}

func launchName(launch models.Launch) string {
	return fmt.Sprintf("%d-%d", launch.Rank, launch.Attempt)
}

// helperCommand runs job_helper.sh as the member.
func helperCommand(at models.Site, member site.Member, arguments ...string) command {
	installed, text := at.Settings.Slurm.Jobs.Helper, ""
	if installed == "" {
		text = helperScript
	}
	return append(command{"bash", "-c", memberScript, "berth", member.Login, installed, text, helperVersion}, arguments...)
}

// runHelper takes one command however many launches there are.
func runHelper(ctx context.Context, work site.Work, verb, input string) (string, error) {
	if work.Member.Login == "" {
		return "", accountRefusal("they have no login there")
	}
	// Slurm starts no job whose limit reaches into a closure. One that runs is given its true end.
	end := cmp.Or(work.ClosedFrom, work.End)
	output, err := helperCommand(work.Site, work.Member, verb, jobPrefix(work), strconv.FormatInt(int64(end), 10)).run(ctx, work.Site, input)
	var failed *commandError
	if !errors.As(err, &failed) {
		return output, err
	}
	if why := refusedLine.FindStringSubmatch(failed.said); why != nil {
		return "", accountRefusal(why[1] + why[2])
	}
	return "", fmt.Errorf("%s jobs: %.500s", verb, failed.said)
}

// batchScript wraps a launch's script, as a value, so that no line of it can be taken for an option of sbatch's.
func batchScript(launch models.Launch) string {
	interpreter, rest, _ := strings.Cut(batchRuntime, "\n")
	return interpreter + "\nberth_launch=" + command{launch.Script}.String() + "\nberth_log=" + command{launch.Log}.String() + "\n" + rest
}
