package openstack

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/berth-portal/berth/jobs/drivers/internal/cloudinit"
	"github.com/berth-portal/berth/scheduler/site"
)

// maxUserData is Nova's limit, after encoding.
const maxUserData = 65535

var errNoImage = errors.New("a machine needs an image, and this part has none")

// userData is compressed and encoded. Its error says why the work could boot on no host.
func userData(work site.Work, script string) ([]byte, error) {
	if work.Image == nil {
		return nil, errNoImage
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := zip.Write([]byte(cloudinit.Archive(work.Guest, script)))
	if err = errors.Join(err, zip.Close()); err == nil && base64.StdEncoding.EncodedLen(packed.Len()) > maxUserData {
		err = fmt.Errorf("its user data, script and SSH keys come to %d bytes, and OpenStack takes %d", packed.Len(), maxUserData/4*3)
	}
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}
