package sbatch_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/sbatch"
)

func script(options ...string) string {
	return "#!/bin/bash\n\n# A remark\n#SBATCH " + strings.Join(options, "\n#SBATCH ") + "\nsrun ./solve\n"
}

func TestSizes(t *testing.T) {
	for options, want := range map[string]string{
		"-J only":                            "0 hosts, 0 tasks of 0 cores, 0 MiB, 0 GPUs",
		"-N1":                                "0 hosts, 1 tasks of 1 cores, 0 MiB, 0 GPUs",
		"-n 8 -c4 --mem-per-cpu=2G":          "0 hosts, 8 tasks of 4 cores, 8192 MiB, 0 GPUs",
		"--ntasks 4 --mem=1001 --gres=gpu:4": "0 hosts, 4 tasks of 1 cores, 251 MiB, 1 GPUs",
		"--nodes=2 --ntasks-per-node=3 --mem=6gb -G 6": "0 hosts, 6 tasks of 1 cores, 2048 MiB, 1 GPUs; line 4, --nodes=2",
		"--nodes=2-4": "2 hosts, 0 tasks of 1 cores, 0 MiB, 0 GPUs",
		"-N 2 -n 16 --exclusive --gpus-per-node=4": "2 hosts, 0 tasks of 8 cores, 0 MiB, 4 GPUs",
		"--gres=gpu":                         "0 hosts, 1 tasks of 1 cores, 0 MiB, 1 GPUs",
		"--gres=gpu:a100:2":                  "0 hosts, 1 tasks of 1 cores, 0 MiB, 2 GPUs; line 4, --gres=gpu:a100:2",
		"-n 3 --gres=gpu:2":                  "0 hosts, 3 tasks of 1 cores, 0 MiB, 0 GPUs; line 4, --gres=gpu:2",
		"-n 2 -n 5 # -n 7":                   "0 hosts, 5 tasks of 1 cores, 0 MiB, 0 GPUs",
		"--mem=0 --ntasks=many --gres=tmp:1": "0 hosts, 0 tasks of 0 cores, 0 MiB, 0 GPUs; line 4, --gres=tmp:1; line 4, --mem=0; line 4, --ntasks=many",
	} {
		job := sbatch.Read(script(options))
		p := job.Part
		got := fmt.Sprintf("%d hosts, %d tasks of %d cores, %d MiB, %d GPUs", p.Hosts, p.Instances, p.Cores, p.Memory/models.MiB, p.GPUs)
		for _, ignored := range job.Ignored {
			got += fmt.Sprintf("; line %d, %s", ignored.Line, ignored.Option)
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", options, got, want)
		}
	}
}

func TestLengths(t *testing.T) {
	for text, minutes := range map[string]models.Seconds{"90": 90, "1:30": 2, "01:30:00": 90, "2-12": 3600, "1-0:30": 1470, "1-00:00:01": 1441, "UNLIMITED": 0, "0": 0} {
		if job := sbatch.Read(script("--time=" + text)); job.Length != minutes*models.Minute || (minutes == 0) != (len(job.Ignored) == 1) {
			t.Errorf("%s gives %+v", text, job)
		}
	}
}

func TestAScriptAsPeopleSaveIt(t *testing.T) {
	clean := script(`--job-name="Wing test"`, "-D '/scratch/a b'", "-p long", "--mail-type=END") + "#SBATCH -t 5\n"
	const want = "{Wing test /scratch/a b 0s} [line 6, -p long: the contract and the booking decide this line 7, --mail-type=END: Berth sends its own notices " +
		"line 9, -t 5: it comes after the first command, where Slurm ignores it too]"
	for _, saved := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(strings.TrimSpace(clean), "#SBATCH ", "#SBATCH\t")} {
		job := sbatch.Read(saved)
		if got := fmt.Sprintf("{%s %s %s} %s", job.Name, job.Directory, job.Length, job.Ignored); got != want {
			t.Errorf("%q gives %s", saved, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(script("-N 2 -n 16 --exclusive --gpus-per-node=4", "--mem-per-cpu=64T -c 100000 -t 1-1"))
	f.Fuzz(func(t *testing.T, text string) {
		if job := sbatch.Read(text); job.Length < 0 || job.Part.Cores < 0 || job.Part.Memory < 0 || job.Part.GPUs < 0 || job.Part.Hosts > 0 && job.Part.Instances > 0 {
			t.Errorf("%+v", job)
		}
	})
}
