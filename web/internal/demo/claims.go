package demo

import (
	"context"
	"strings"

	"github.com/berth-portal/berth/models"
)

// campus is a site that cannot reserve. The demo has no Slurm, so it is in a dry run, in which
// Berth only reads; and its prefix answers for the cluster that two nodes stand idle.
const campus = `
sites:
  - name: campus
    description: A cluster where Berth is only a guest. The demo has no Slurm, so bookings here show their claims' timetable and never start
    driver: slurm
    time_zone: Europe/Amsterdam
    logins: {member@example.org: guest}
    applications: [estimate-pi]
    hosts: [{names: "node[1-2]", cores: 16, memory: 64GiB}]
    slurm:
      cannot_reserve: true
      dry_run: true
      poll_every: 5m
      command_prefix:
        - sh
        - -c
        - |
          case $0 in
          *"show nodes") printf 'NodeName=node%s CoresPerSocket=16 CPUTot=16 RealMemory=65536 Sockets=1 State=IDLE Partitions=all\n' 1 2 ;;
          *"show partitions") echo "PartitionName=all Default=YES MaxTime=UNLIMITED State=UP" ;;
          *"show reservations") echo "No reservations in the system" ;;
          *"show licenses") echo "No licenses configured in Slurm." ;;
          *squeue*) echo "JOBID|STATE|" ;;
          *"show config") printf 'ClusterName = campus\nSLURM_VERSION = 24.11.5\n' ;;
          *getent*passwd) echo "guest:x:1000:1000::/:/bin/sh" ;;
          esac
`

// bookUnguaranteed adds that site, and a booking there that is still far off.
func (s seeder) bookUnguaranteed(ctx context.Context) error {
	if _, err := s.Federation.Apply(ctx, models.System(), "the demo's campus", strings.NewReader(campus)); err != nil {
		return err
	}
	return s.book(ctx, "member", models.Request{
		Name: "Wake study, on two campuses", Start: models.TimeOf(s.day(daysAhead - 1)).Add(10 * models.Hour), Duration: 3 * models.Hour,
		Parts: []models.Part{{Site: "north", Hosts: 2}, {Site: "campus", Hosts: 2}},
	}, false)
}
