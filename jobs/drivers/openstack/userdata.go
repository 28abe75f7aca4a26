package openstack

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"github.com/berth-portal/berth/scheduler/site"
)

const (
	// maxUserData is Nova's limit, after encoding.
	maxUserData = 65535
	mimeLine    = 76
)

// userData is compressed and encoded. Its error says why the work could boot on no host.
func userData(work site.Work) ([]byte, error) {
	if work.Image == nil {
		return nil, errors.New("a machine needs an image, and this part has none")
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err := zip.Write([]byte(archive(work.Guest)))
	if err = errors.Join(err, zip.Close()); err == nil && base64.StdEncoding.EncodedLen(packed.Len()) > maxUserData {
		err = fmt.Errorf("its user data and SSH keys come to %d bytes, and OpenStack takes %d", packed.Len(), maxUserData/4*3)
	}
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}

// archive joins the member's user data and keys, since Nova passes on one document and one key pair.
// The keys come last and are merged in, so that a cloud-config of the member's neither loses them nor is overruled.
func archive(guest site.Guest) string {
	var parts []string
	if isMIME(guest.UserData) {
		parts = append(parts, guest.UserData)
	} else if guest.UserData != "" {
		// cloud-init tells what a plain part is by its first line.
		parts = append(parts, encodedPart("Content-Type: text/plain; charset=utf-8", guest.UserData))
	}
	parts = append(parts, encodedPart("Content-Type: text/cloud-config; charset=utf-8\nMerge-Type: list(append)+dict(no_replace,recurse_list)+str()", keysConfig(guest)))
	// No text can hold its own digest.
	boundary := fmt.Sprintf("%x", sha256.Sum256([]byte(guest.UserData)))
	return fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%[1]s\n\n--%[1]s\n%s\n--%[1]s--\n", boundary, strings.Join(parts, "\n--"+boundary+"\n"))
}

func isMIME(text string) bool {
	message, err := mail.ReadMessage(strings.NewReader(text))
	return err == nil && !strings.HasPrefix(text, "#") && message.Header.Get("Content-Type") != ""
}

func encodedPart(headers, content string) string {
	lines := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, []byte(content)), mimeLine))
	return headers + "\nContent-Transfer-Encoding: base64\n\n" + string(bytes.Join(lines, []byte("\n")))
}

// keysConfig gives the keys to the default account, and names that.
func keysConfig(guest site.Guest) string {
	config := map[string]any{}
	if len(guest.Keys) > 0 {
		config["ssh_authorized_keys"] = guest.Keys
	}
	if guest.Login == "root" {
		config["disable_root"] = false
	} else if guest.Login != "" {
		config["user"] = map[string]string{"name": guest.Login}
	}
	text, _ := json.Marshal(config) // JSON is YAML in which no string can be taken for anything else.
	return "#cloud-config\n" + string(text) + "\n"
}
