package doctor

import (
	"testing"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/web/internal/apptest"
)

func TestStoredHoursThatMayBeMeantOtherwiseAreListed(t *testing.T) {
	berth := apptest.Start(t, apptest.Options{NoWorkers: true})
	hours := models.Hours{Text: "Mon,Wed 09:00-17:00", TimeZone: "UTC", Open: [][2]int{{0, 1440}, {3420, 3900}}}
	err := berth.Store.Transaction(t.Context(), func(tx *store.Store) error {
		return tx.SavePool(t.Context(), &models.Pool{Name: "scope", Kind: models.PoolInstrument, Size: 1, Rules: models.PoolRules{Hours: hours}})
	})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, berth.Settings, 0, `note Hours: pool scope has "Mon,Wed 09:00-17:00", which is kept as "Mon all day, Wed 09:00-17:00"`)
}
