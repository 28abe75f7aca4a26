package local

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-portal/berth/models"
)

// Test runs a command that does nothing, as an application would be run.
func (d Driver) Test(ctx context.Context, at models.Site, _ []models.Host) []models.Check {
	check, account := models.Check{What: "Running applications"}, at.Settings.Local.User
	if problem := checkAccount(account); problem != "" && (account != "" || !d.AllowOwnAccount) {
		check.Problem = problem + "; make an account for applications, and name it as local.user in the federation file"
	} else if output, err := shell(ctx, account, nil, "exec bash -c :").CombinedOutput(); err != nil {
		check.Problem = fmt.Sprintf("%s (%s); let Berth's account run any command as %s with sudo, and under systemd run deploy/systemd/install.sh --sudo",
			strings.Join(strings.Fields(string(output)), " "), err, account)
	}
	return []models.Check{check}
}
