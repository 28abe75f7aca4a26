package views

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/berth-portal/berth/models"
)

// FilesPath is where a member chooses a site to see their files at.
const FilesPath = "/files"

const (
	entriesPerPage = 200
	entriesOnCard  = 12
)

// Folder is one in a member's home at a site or, if it has a booking, in the folder of that run.
type Folder struct {
	Site    string
	Booking models.ID
	Path    string
	Entries []models.File
	// Sites are all at which the member has a home.
	Sites []models.Site
}

// At gives another path from the same start.
func (f Folder) At(other string) Folder { return Folder{Site: f.Site, Booking: f.Booking, Path: other} }

// Parent gives the folder that this is in.
func (f Folder) Parent() Folder {
	parent, _ := path.Split(strings.TrimRight(f.Path, "/"))
	return f.At(strings.TrimRight(parent, "/"))
}

func (f Folder) child(name string) Folder { return f.At(path.Join(f.Path, name)) }

// Address is its page, or a file's download.
func (f Folder) Address(pairs ...string) string { return f.action("", pairs...) }

func (f Folder) action(name string, pairs ...string) string {
	root := FilesPath + "/" + f.Site
	if f.Booking != 0 {
		root = BookingPath(f.Booking) + "/files"
	}
	return address(root+name, append(pairs, "path", f.Path)...)
}

func (f Folder) title() string {
	if f.Booking != 0 {
		return "Files of booking " + f.Booking.String()
	}
	return "Your files at " + f.Site
}

// trail gives the folders on the way to this one, from the first below the start.
func (f Folder) trail() (folders []Folder) {
	for at := f; at.Path != ""; at = at.Parent() {
		if f.Booking != 0 || f.isInHome() || at.Path != models.RunsFolder {
			folders = append(folders, at)
		}
	}
	slices.Reverse(folders)
	return folders
}

// isInHome is false at a site with one account for everyone, which shows nothing above a member's inputs.
func (f Folder) isInHome() bool {
	return slices.ContainsFunc(f.Sites, func(at models.Site) bool { return at.Name == f.Site })
}

// inputFolders gives the one at each site where any of the runs had inputs.
func inputFolders(runs []models.Booking) (folders []Folder) {
	for _, run := range runs {
		if len(run.Run.Inputs) == 0 {
			continue
		}
		if site := run.Parts[0].Site; !slices.ContainsFunc(folders, func(f Folder) bool { return f.Site == site }) {
			folders = append(folders, Folder{Site: site, Path: models.InputsFolder})
		}
	}
	return folders
}

// shown leaves out what a shell would hide, unless that is asked for, and what does not match a search.
func (f Folder) shown(viewer *Viewer) []models.File {
	words := strings.ToLower(viewer.Query.Get("q"))
	return slices.DeleteFunc(slices.Clone(f.Entries), func(entry models.File) bool {
		return strings.HasPrefix(entry.Name, ".") && !viewer.Query.Has("hidden") || !strings.Contains(strings.ToLower(entry.Name), words)
	})
}

// skipped is how many entries are on earlier pages.
func skipped(viewer *Viewer, of int) int {
	n, _ := strconv.Atoi(viewer.Query.Get("from"))
	return min(max(0, n), of)
}

func (f Folder) pageAddress(viewer *Viewer, from int) string {
	return f.Address("from", strconv.Itoa(from), "q", viewer.Query.Get("q"), "hidden", viewer.Query.Get("hidden"))
}

// nameText shows a name that has a line break, or bytes that are no text, so that it can be told from others.
func nameText(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) || !models.IsText(name) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}

func fileSizeText(size models.Bytes) string { return humanize.IBytes(uint64(size)) }
