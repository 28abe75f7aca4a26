package session

import (
	"fmt"
	"path"
	"strings"

	"github.com/berth-portal/berth/models"
)

// ownFolder is the new one that the session runs in at a site, from its directory or else its owner's home. It is "" if it gets none.
// A local site's homes are temporary, so there a notebook needs one too.
func (s *Session) ownFolder(at *models.Site) string {
	if len(s.Run.Inputs) == 0 && (at.Driver != models.DriverLocal || !s.Recipe.IsPersonal()) {
		return ""
	}
	// Two installations may share a cluster, and number their bookings alike.
	return fmt.Sprintf("%s/%s-%.4s", models.RunsFolder, s.RunName(), strings.ToLower(at.Mark))
}

// Folder is where the session works at a site: a path from its owner's home, or a whole one. It is "" for the home itself.
func (s *Session) Folder(at *models.Site) string {
	directory := s.Run.Directory
	if rest, inHome := strings.CutPrefix(directory, "~"); inHome {
		directory = "./" + rest
	}
	if folder := path.Join(directory, s.ownFolder(at)); folder != "." {
		return folder
	}
	return ""
}

// inputList is a bash array of the inputs.
func (s *Session) inputList() string {
	words := make([]string, len(s.Run.Inputs))
	for i, input := range s.Run.Inputs {
		words[i] = Quote(path.Clean(input))
	}
	return "(" + strings.Join(words, " ") + ")"
}
