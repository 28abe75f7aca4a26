package libvirt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/kdomanski/iso9660"

	"github.com/berth-portal/berth/jobs/drivers/internal/cloudinit"
)

// seed is a disk for cloud-init's NoCloud source. Without a session's script or a dataset, the member's user data goes in
// untouched. The keys are in the meta-data, from which they go to the default account, which the vendor data names.
func (p place) seed() ([]byte, error) {
	guest := p.work.Guest
	vendor := map[string]any{}
	if guest.Login == "root" {
		vendor["disable_root"] = false
	} else if guest.Login != "" {
		vendor["user"] = map[string]string{"name": guest.Login}
	}
	if p.slot.Script != "" || guest.Mounts != nil {
		guest.UserData = cloudinit.Archive(guest, p.slot.Script)
	}
	files := map[string]string{
		"meta-data": asYAML(map[string]any{
			"instance-id":    p.name,
			"local-hostname": fmt.Sprintf("berth-%d-%d-%d", p.work.BookingID, p.work.Part, p.slot.Rank),
			"public-keys":    append([]string{}, guest.Keys...),
		}),
		"vendor-data": "#cloud-config\n" + asYAML(vendor),
		"user-data":   guest.UserData,
	}
	if p.settings().Confined() {
		files["network-config"] = confinedNetwork
	}
	return iso("cidata", files)
}

// asYAML writes JSON, which is YAML in which no string can be taken for anything else.
func asYAML(fields map[string]any) string {
	text, _ := json.Marshal(fields)
	return string(text) + "\n"
}

func iso(label string, files map[string]string) ([]byte, error) {
	writer, err := iso9660.NewWriter()
	if err != nil {
		return nil, err
	}
	defer func() { _ = writer.Cleanup() }()
	for name, content := range files {
		if err := writer.AddFile(strings.NewReader(content), name); err != nil {
			return nil, err
		}
	}
	var disk bytes.Buffer
	err = writer.WriteTo(&disk, label)
	// Linux and blkid read ahead, and do not recognise a disk that is too short for that.
	return append(disk.Bytes(), make([]byte, padding)...), err
}
