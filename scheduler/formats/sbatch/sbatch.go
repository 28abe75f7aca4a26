// Package sbatch reads the #SBATCH lines of a batch script as what to book. It names each that cannot apply, and guesses at none.
package sbatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// maxIgnored keeps the answer to a senseless script short.
const maxIgnored = 50

// Job is what a script asks for. What it does not say is zero.
type Job struct {
	Name, Directory string
	Length          models.Seconds
	// Part has a worker for each task, or for each node if the script asks for whole ones.
	Part    models.Part
	Ignored []Ignored
}

// Ignored is an option that has no effect.
type Ignored struct {
	Line        int
	Option, Why string
}

func (i Ignored) String() string { return fmt.Sprintf("line %d, %.100s: %s", i.Line, i.Option, i.Why) }

// option is one of sbatch's, by its long name.
type option struct {
	line              int
	name, value, text string
}

// reading is a script's options, of which each is taken out as it is used.
type reading struct {
	Job
	options map[string]option
}

// Read never fails: what it cannot read is among the ignored.
func Read(script string) Job {
	r := &reading{options: map[string]option{}}
	r.scan(strings.TrimPrefix(script, "\ufeff"))
	r.Name, r.Directory = take(r, "job-name", text), take(r, "chdir", text)
	r.Length = take(r, "time", readTime)
	r.readSize()
	for _, o := range r.options {
		r.ignore(o, whyNot(o.name))
	}
	slices.SortFunc(r.Ignored, func(a, b Ignored) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Option, b.Option)) })
	r.Ignored = r.Ignored[:min(len(r.Ignored), maxIgnored)]
	return r.Job
}

func (r *reading) ignore(o option, why string) {
	r.Ignored = append(r.Ignored, Ignored{o.line, o.text, why})
}

func take[T any](r *reading, name string, read func(string) (T, error)) (value T) {
	o, given := r.options[name]
	if !given {
		return value
	}
	delete(r.options, name)
	found, err := read(o.value)
	if err != nil {
		r.ignore(o, err.Error())
		return value
	}
	return found
}

func (r *reading) readSize() {
	for _, name := range []string{"gres", "gpus", "gpus-per-node", "gpus-per-task"} {
		if o := r.options[name]; strings.Contains(strings.TrimPrefix(o.value, "gpu:"), ":") && (name != "gres" || strings.HasPrefix(o.value, "gpu:")) {
			r.ignore(o, "only the number counts; choose the GPUs' model as you book")
		}
	}
	before := len(r.options) + len(r.Ignored)
	nodesOption := r.options["nodes"]
	nodes, tasks, perNode := take(r, "nodes", readNodes), take(r, "ntasks", readCount), take(r, "ntasks-per-node", readCount)
	cores, whole := take(r, "cpus-per-task", readCount), take(r, "exclusive", readExclusive)
	if nodes == 0 && perNode > 0 {
		nodes = (tasks + perNode - 1) / perNode
	}
	// Without a number of tasks, several nodes can only mean whole ones.
	whole = whole || nodes > 1 && tasks == 0 && perNode == 0
	nodes = max(1, nodes)
	tasks = cmp.Or(tasks, nodes*max(1, perNode))
	perNode = cmp.Or(perNode, (tasks+nodes-1)/nodes)

	// These are one node's, and are shared among its tasks unless it is taken whole.
	size := models.Size{Cores: max(1, cores) * perNode, Memory: take(r, "mem", readMemory)}
	perCore := take(r, "mem-per-cpu", readMemory)
	size.Memory = cmp.Or(perCore*min(models.Bytes(size.Cores), maxCount), size.Memory)
	gpus := func(share int) func(string) (int, error) {
		return func(value string) (int, error) {
			n, err := readGPUs(value)
			if err == nil && !whole && n%share != 0 {
				return 0, errors.New("a worker has whole GPUs, and these do not divide among the tasks")
			}
			return n, err
		}
	}
	size.GPUs = max(take(r, "gpus-per-task", gpus(1))*perNode, take(r, "gpus-per-node", gpus(perNode)), (take(r, "gpus", gpus(tasks))*perNode+tasks-1)/tasks)
	size.GPUs = max(size.GPUs, take(r, "gres", func(value string) (int, error) {
		if value != "gpu" && !strings.HasPrefix(value, "gpu:") || strings.Contains(value, ",") {
			return 0, errors.New("of Slurm's generic resources, Berth books only GPUs")
		}
		return gpus(perNode)(cmp.Or(strings.TrimPrefix(value[3:], ":"), "1"))
	}))
	switch {
	case len(r.options)+len(r.Ignored) == before:
	case whole:
		r.Part = models.Part{Hosts: nodes, Size: size}
	default:
		r.Part = models.Part{Instances: tasks, Size: models.Size{Cores: max(1, cores), GPUs: size.GPUs / perNode}}
		r.Part.Memory = (size.Memory/models.MiB + models.Bytes(perNode) - 1) / models.Bytes(perNode) * models.MiB
		if nodes > 1 && nodesOption.line > 0 {
			r.ignore(nodesOption, "Berth packs the tasks onto as few hosts as will do; add --exclusive for whole ones")
		}
	}
}

func whyNot(name string) string {
	switch name {
	case "account", "partition", "qos", "reservation", "nice":
		return "the contract and the booking decide this"
	case "output", "error", "open-mode":
		return "all output goes to one log, which is on the booking's page"
	case "array":
		return "make a sweep, under Workflows"
	case "mail-type", "mail-user":
		return "Berth sends its own notices"
	case "begin", "deadline":
		return "say when as you book"
	case "dependency":
		return "book it after another booking"
	case "licenses":
		return "book the licence as a pool"
	}
	return "Berth has nothing like it"
}
