// Package cloudinit writes what a machine is told as it boots, as one document, and tells when it has booted.
package cloudinit

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"github.com/berth-portal/berth/scheduler/site"
)

const mimeLine = 76

// Archive joins the member's user data, their keys and a session's script, which may be empty.
// The keys come after the user data and are merged in, so that a cloud-config of the member's neither loses them nor is overruled.
func Archive(guest site.Guest, script string) string {
	var parts []string
	if isMIME(guest.UserData) {
		parts = append(parts, guest.UserData)
	} else if guest.UserData != "" {
		// cloud-init tells what a plain part is by its first line.
		parts = append(parts, encodedPart("Content-Type: text/plain; charset=utf-8", guest.UserData))
	}
	parts = append(parts, encodedPart("Content-Type: text/cloud-config; charset=utf-8\nMerge-Type: list(append)+dict(no_replace,recurse_list)+str()", keysConfig(guest)))
	if guest.Mounts != nil {
		parts = append(parts, encodedPart("Content-Type: text/cloud-boothook; charset=utf-8\nContent-Disposition: attachment; filename=berth-datasets", mounter(guest.Mounts)))
	}
	if script != "" {
		// Scripts run in order of name, and this one needs what the member's have installed.
		parts = append(parts, encodedPart("Content-Type: text/x-shellscript; charset=utf-8\nContent-Disposition: attachment; filename=zz-berth", launcher(guest, script)))
	}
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
