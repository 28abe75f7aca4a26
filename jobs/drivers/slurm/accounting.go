package slurm

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Accounting takes three commands. It reads coordinators, which cost the database more, only for a site that follows its accounts.
func (Driver) Accounting(ctx context.Context, at models.Site, cluster string) (*models.Accounting, error) {
	a := &models.Accounting{Accounts: map[string]models.Account{}, Users: map[string]models.ClusterUser{}, QOS: map[string]models.QOS{}}
	users := map[string]models.ClusterUser{}
	err := together(
		func() error { return readAssociations(ctx, at, cluster, a) },
		func() error { return readQOS(ctx, at, a) },
		func() error { return readUsers(ctx, at, users) },
	)
	if err != nil {
		return nil, err
	}
	// Everyone else would seem to have no association.
	if _, seesAll := a.Users["root"]; !seesAll {
		return nil, errors.New("sacctmgr shows Berth's account only some of the associations, as it does under PrivateData to whoever is not one of Slurm's operators")
	}
	for login, user := range a.Users {
		listed, isListed := users[login]
		user.DefaultAccount, user.Coordinates, user.Unlisted = listed.DefaultAccount, listed.Coordinates, !isListed
		a.Users[login] = user
	}
	a.HasCoordinators = at.Settings.Slurm.FollowAccounts
	return a, nil
}

// list reads some columns of what sacctmgr has.
func list(ctx context.Context, at models.Site, what command, columns []string, read func(*record)) error {
	c := slices.Concat(command{"sacctmgr", "--parsable2", "show"}, what, command{"format=" + strings.Join(columns, ",")})
	output, err := c.run(ctx, at, "")
	if err != nil {
		return err
	}
	return table(c, output, columns[0]+"|", columns, read)
}

func readAssociations(ctx context.Context, at models.Site, cluster string, a *models.Accounting) error {
	ofAll := []string{"GrpTRES", "GrpJobs", "GrpSubmit"}
	caps := append([]string{"MaxWall", "MaxTRES", "MaxTRESPerNode", "MaxTRESMins", "MaxJobs", "MaxSubmit"}, ofAll...)
	columns := append([]string{"User", "Account", "ParentName", "Partition", "QOS", "DefaultQOS"}, caps...)
	return list(ctx, at, command{"associations", "where", "cluster=" + cluster}, columns, func(r *record) {
		login, account := r.text("User"), r.text("Account")
		if login == "" {
			// sacctmgr shows an account's other caps with each user that has them.
			a.Accounts[account] = models.Account{Parent: r.text("ParentName"), Caps: readCaps(r, ofAll)}
			return
		}
		user := a.Users[login]
		user.Associations = append(user.Associations, models.Association{
			Account: account, Partition: r.text("Partition"), QOS: r.list("QOS"), DefaultQOS: r.text("DefaultQOS"), Caps: readCaps(r, caps),
		})
		a.Users[login] = user
	})
}

func readQOS(ctx context.Context, at models.Site, a *models.Accounting) error {
	caps := []string{
		"MaxWall", "MaxTRES", "MaxTRESPerNode", "MaxTRESMins", "MinTRES", "MaxTRESPU", "MaxJobsPU", "MaxSubmitPU",
		"MaxTRESPA", "MaxJobsPA", "MaxSubmitPA", "GrpTRES", "GrpJobs", "GrpSubmit",
	}
	return list(ctx, at, command{"qos"}, append([]string{"Name", "Flags"}, caps...), func(r *record) {
		qos := models.QOS{Flags: r.list("Flags"), Caps: readCaps(r, caps)}
		// Its limits on resources are then shares of a partition, and are left to Slurm.
		if slices.Contains(qos.Flags, "Relative") {
			qos.Caps = slices.DeleteFunc(qos.Caps, func(c models.Cap) bool { return strings.Contains(c.Name, "TRES") })
		}
		a.QOS[r.text("Name")] = qos
	})
}

func readUsers(ctx context.Context, at models.Site, users map[string]models.ClusterUser) error {
	what, columns := command{"users"}, []string{"User", "DefaultAccount"}
	if at.Settings.Slurm.FollowAccounts {
		what, columns = append(what, "withcoord"), append(columns, "Coordinators")
	}
	return list(ctx, at, what, columns, func(r *record) {
		users[r.text("User")] = models.ClusterUser{DefaultAccount: r.text("DefaultAccount"), Coordinates: r.list("Coordinators")}
	})
}

func readCaps(r *record, names []string) (caps []models.Cap) {
	for _, name := range names {
		switch {
		case r.text(name) == "":
		case name == "MaxWall":
			if length := r.length(name); length > 0 {
				caps = append(caps, models.Cap{Name: name, Of: models.ResourceSeconds, Amount: int64(length)})
			}
		case strings.Contains(name, "TRES"):
			resources := r.resources(name)
			for _, of := range slices.Sorted(maps.Keys(resources)) {
				caps = append(caps, models.Cap{Name: name, Of: of, Amount: resources[of]})
			}
		default:
			if n, set := r.limit(name); set {
				caps = append(caps, models.Cap{Name: name, Of: models.ResourceJobs, Amount: int64(n)})
			}
		}
	}
	return caps
}
