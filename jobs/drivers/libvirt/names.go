package libvirt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/berth-portal/berth/scheduler/site"
)

// The endings of volumes' names.
const (
	overlayEnding = ".overlay"
	seedEnding    = ".seed"
	consoleEnding = ".console"
	// earlierEnding is for what a guest printed before it was migrated here.
	earlierEnding = ".earlier"

	// savedEnding is for a copy of a guest's disk, on its way to the catalogue.
	savedEnding = ".saved"

	baseEnding = ".base"
	// verifiedEnding is for an empty volume, made once its base has been read back.
	verifiedEnding = ".verified"
)

var slotInName = regexp.MustCompile(`^([^.]+)-(\d{1,9})-(\d{1,9})$`)

func prefix(mark string) string { return "berth-" + mark + "-" }

func machineName(mark, uid string, part, rank int) string {
	return fmt.Sprintf("%s%s-%d-%d", prefix(mark), uid, part, rank)
}

func imageName(mark, digest string) string { return prefix(mark) + "image-" + digest }

// madeOf reads the name of a domain, or of one of its volumes.
func madeOf(mark, name string) (made site.Made, ours bool) {
	made.Name, _, _ = strings.Cut(name, ".")
	rest, marked := strings.CutPrefix(made.Name, prefix(mark))
	match := slotInName.FindStringSubmatch(rest)
	if !marked || match == nil {
		return site.Made{}, false
	}
	made.UID = match[1]
	made.Part, _ = strconv.Atoi(match[2])
	made.Rank, _ = strconv.Atoi(match[3])
	return made, true
}
