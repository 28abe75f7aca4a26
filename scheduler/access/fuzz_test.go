package access

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/berth-portal/berth/models"
)

// Whatever a provider says, it gives a role only if it spells out the rule's namespace, group and role.
func FuzzEntitlements(f *testing.F) {
	const rule = "urn:geant:example.org:group:physics:role=admin"
	for _, text := range []string{rule + "#aai.example.org", "URN:geant:example.org:group:phys%69cs:role=admin", "urn:geant:example.org:group:physics%3Arole=admin", "urn:x:group:a::b", "/physics"} {
		f.Add(text)
	}
	rules := []models.GroupRule{{Group: rule, Scope: models.Scope{Role: models.RoleAdmin}}}
	f.Fuzz(func(t *testing.T, text string) {
		claimed, _, _ := strings.Cut(text, "#")
		plain, _ := url.PathUnescape(claimed)
		if grantsFor(rules, []string{text}) != nil && (strings.ToLower(plain) != rule || strings.Count(claimed, ":") != strings.Count(rule, ":")) {
			t.Errorf("%q passes for %q", text, rule)
		}
		if e, ok := parseEntitlement(text); ok {
			parent := entitlement{namespace: e.namespace, path: e.path[:1]}
			if !e.impliedBy(e) || !parent.impliedBy(e) || e.impliedBy(parent) != (len(e.path) == 1 && e.role == "") {
				t.Errorf("%q read as %+v, which does not stand below its first group", text, e)
			}
		}
	})
}

// Only a key's type and body reach a guest's authorized_keys.
func FuzzSSHKeys(f *testing.F) {
	key := "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + strings.Repeat("A", 43)
	for _, text := range []string{key + " laptop\r\n# old\n" + key, `command="true" ` + key + " a\tb", "ssh-rsa AAAA"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		keys, _ := parseKeys(text)
		for _, k := range keys {
			again, err := parseKeys(k.Line)
			same := func(other models.SSHKey) bool { return other.Fingerprint == k.Fingerprint }
			if err != nil || len(strings.Fields(k.Line)) != 2 || !slices.ContainsFunc(again, same) || !models.IsText(k.Name) {
				t.Errorf("got %+v, which reads as %+v, %v", k, again, err)
			}
		}
	})
}
