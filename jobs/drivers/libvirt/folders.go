package libvirt

import (
	"context"
	"strings"

	virt "github.com/digitalocean/go-libvirt"

	"github.com/berth-portal/berth/models"
)

// Folders takes a path for a folder if it opens, and a name inside it is missing for the same reason as one inside the root.
// Reasons are compared rather than read, since they are in the host's language.
func (d Driver) Folders(ctx context.Context, s models.Site, model models.Host, paths []string) (folders []string, err error) {
	absent := "/" + prefix(s.Mark) + "absent"
	err = d.on(ctx, s, model, func(h *host) error {
		missing, err := h.whyNotOpen(absent)
		if err != nil {
			return err
		}
		for _, path := range paths {
			itself, err := h.whyNotOpen(path)
			if err != nil {
				return err
			}
			inside, err := h.whyNotOpen(path + absent)
			if err != nil {
				return err
			}
			if itself == "" && inside == missing {
				folders = append(folders, path)
			}
		}
		return nil
	})
	return folders, err
}

// whyNotOpen gives the system's reason, or nothing if the path opens.
// It asks for the path as a saved machine, which only reads a header, since libvirt has no call that just looks at one.
func (h *host) whyNotOpen(path string) (string, error) {
	_, err := h.DomainSaveImageGetXMLDesc(path, 0)
	if !is(err, virt.ErrSystemError) {
		return "", except(err, virt.ErrOperationFailed)
	}
	words := strings.Split(err.Error(), ": ")
	return words[len(words)-1], nil
}
