package wire

import (
	"time"

	"github.com/berth-portal/berth/models"
)

// The headers of a log. Each is true or false.
const (
	// LogOnlyEnd says that the site does not have the log, so that the body is only its end.
	LogOnlyEnd = "Berth-Only-End"
	// LogOver says that no more will come.
	LogOver = "Berth-Over"
)

// File is an entry of a folder.
type File struct {
	Name     string    `json:"name"`
	Size     int64     `json:"size" doc:"In bytes; 0 for a folder."`
	Type     string    `json:"type" enum:"file,folder"`
	Link     bool      `json:"link,omitempty" doc:"It is a symbolic link. The other fields are of what that leads to."`
	Modified time.Time `json:"modified"`
}

// FileOf gives an entry.
func FileOf(f *models.File) File {
	file := File{Name: f.Name, Size: int64(f.Size), Type: "file", Link: f.Link, Modified: f.Modified.UTC()}
	if f.Folder {
		file.Type = "folder"
	}
	return file
}
