// Package federation applies a federation file through the packages of the nouns in it, and exports one. It merges the file
// with what pages have changed, and reads the keys that only the file may set. Renaming and retiring are here too, since they
// reach across the nouns and into what the file last gave. It knows nothing of HTTP.
package federation

import (
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/calendar"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
)

// Service applies and exports federation files, and renames and retires what they describe.
type Service struct {
	store    *store.Store
	calendar *calendar.Calendar
	disks    disks.Folder
}

// New gives the service, which keeps the files of images in a folder.
func New(st *store.Store, cal *calendar.Calendar, folder disks.Folder) *Service {
	return &Service{store: st, calendar: cal, disks: folder}
}
