//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-portal/berth/jobs/drivers/slurm/slurmtest"
	"github.com/berth-portal/berth/web/internal/apptest"
)

// untilAllHave gives the time until every student has done something, which they all begin at once.
func untilAllHave(do func(student int)) time.Duration {
	var all sync.WaitGroup
	began := time.Now()
	for student := 1; student <= slurmtest.Students; student++ {
		all.Go(func() { do(student) })
	}
	all.Wait()
	return time.Since(began)
}

// patiently asks twice a second, as someone does who reloads a page. Asking more often would take the cores from the notebooks.
func patiently(t *testing.T, isReady func() bool) {
	for deadline := time.Now().Add(5 * time.Minute); !isReady(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Error("a notebook never answered")
			return
		}
	}
}

func serveClass(t *testing.T, cluster *slurmtest.Cluster) (students []liveSession) {
	var people, logins []string
	for n := 1; n <= slurmtest.Students; n++ {
		people, logins = append(people, member(n)), append(logins, member(n)+": "+slurmtest.Student(n))
	}
	in := apptest.Install(t, false)
	in.Admin(fmt.Sprintf(`sites:
  - {name: centre, driver: slurm, slurm: {conf: %s, command_prefix: [%s]}, setup: "PATH=%s:$PATH", logins: {%s}, hosts: [{names: "n[1-4]", cores: 8, memory: 16000MiB}]}
communities: [{name: c, members: [%s], contracts: [{name: c-silver, tier: silver}]}]`,
		cluster.Conf, cluster.Prefix, apptest.JupyterPath(t), strings.Join(logins, ", "), strings.Join(people, ", ")), "apply", "-")
	portal := in.Serve()
	for _, person := range people {
		students = append(students, liveSession{t: t, c: apptest.Client{Address: portal.Address, Token: in.Admin("", "token", person)}})
	}
	return students
}

func TestClass(t *testing.T) {
	cluster := slurmtest.StartClass(t)
	students := serveClass(t, cluster)
	isEmpty := func() bool { return cluster.Run("squeue", "--noheader") == "" }

	byHand := func() time.Duration {
		defer apptest.Await(t, "the cluster is empty", isEmpty)
		defer cluster.Run("scancel", "--partition=main")
		return untilAllHave(func(student int) {
			address := fmt.Sprint("127.0.0.1:", 19000+student)
			cluster.Submit(slurmtest.Student(student), fmt.Sprintf("exec %s/jupyter-lab --no-browser --ip=127.0.0.1 --port=%d --IdentityProvider.token=",
				apptest.JupyterPath(t), 19000+student), "--time=10", "--mem=1G", "--chdir="+cluster.Scratch)
			patiently(t, func() bool { return listens(t.Context(), address) })
			if reply := apptest.NewVisitor(t, address).Open("http://" + address + "/lab"); reply.Status != http.StatusOK {
				t.Error(reply)
			}
		})
	}
	throughBerth := func() time.Duration {
		time.Sleep(35 * time.Second) // The portal has by then seen that the jobs by hand are gone.
		block := students[0]
		block.call(http.MethodPost, "", fmt.Sprintf(`{"start": %q, "duration": "30m", "application": "jupyter", "parts": [{"hosts": 4}], "each": {"cores": 1, "memory": "1GiB"}}`, time.Now().Format(time.RFC3339)))
		block.await("active")
		defer apptest.Await(t, "the cluster is empty", func() bool { return isEmpty() && len(cluster.Reservations()) == 0 })
		defer block.end()
		return untilAllHave(func(student int) {
			seat := students[student-1]
			seat.call(http.MethodPost, "", fmt.Sprintf(`{"inside": %q}`, block.ID))
			patiently(t, func() bool {
				seat.call(http.MethodGet, "/"+seat.ID, "")
				return seat.State == "active"
			})
			seat.open("notebook")
		})
	}
	var hand, berth timings
	for range 2 {
		hand, berth = append(hand, byHand()), append(berth, throughBerth())
	}
	t.Log("by hand", hand, "through Berth", berth)
	report(t, "Thirty notebooks at once", fmt.Sprintf("%v, against %v by hand: %.2f times", berth.percentile(50), hand.percentile(50),
		float64(berth.percentile(50))/float64(hand.percentile(50))), "1.5 times")
}
