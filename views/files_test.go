package views

import (
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

func TestInputsAtALocalSiteCanBeFoundAndLeadNowhereForbidden(t *testing.T) {
	var plain, given models.Booking
	given.Parts, given.Run.Inputs = []models.Part{{Site: "lab"}}, []string{"a"}
	folders := inputFolders([]models.Booking{plain, given, given})
	if len(folders) != 1 || !strings.HasPrefix(folders[0].Address(), "/files/lab?") {
		t.Fatalf("got %v", folders)
	}
	if trail := folders[0].trail(); len(trail) != 1 || trail[0].Path != models.InputsFolder {
		t.Errorf("the trail is %v", trail)
	}
}
