package disks

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const maxAddressLength = 2000

// Sources is the allow-list of where images may be fetched from. The zero value allows nothing.
type Sources struct {
	prefixes []*url.URL
	// networks are those, not on the public internet, that a listed name may lead to.
	networks []netip.Prefix
	// trusted is the host and port that the federation file names, wherever that leads.
	trusted string
}

// ParseSources reads addresses such as https://images.example.org/public/ and networks such as 10.1.0.0/16.
func ParseSources(text string) (Sources, error) {
	var s Sources
	for entry := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		if network, err := netip.ParsePrefix(entry); err == nil {
			s.networks = append(s.networks, network)
			continue
		}
		prefix, err := parseAddress(entry)
		if err != nil || prefix.RawQuery != "" || strings.Contains(prefix.Host, "*") {
			return s, fmt.Errorf("%.80q cannot be used: write addresses such as https://images.example.org/public/ and networks such as 10.1.0.0/16", entry)
		}
		s.prefixes = append(s.prefixes, prefix)
	}
	return s, nil
}

// Listed gives the addresses under which files may be fetched.
func (s Sources) Listed() (listed []string) {
	for _, prefix := range s.prefixes {
		listed = append(listed, prefix.String())
	}
	return listed
}

func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	switch {
	case len(text) > maxAddressLength:
		return nil, refuse("use an address of at most %d characters", maxAddressLength)
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, Refused("write a whole address, such as https://images.example.org/debian.qcow2")
	case address.User != nil:
		return nil, Refused("leave the name and password out of the address: download the file yourself, and send that")
	}
	return address, nil
}

// Shown is an address without its query, which may be a signature that lets anyone download.
func Shown(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

// Check refuses an address that is not on the list.
func (s Sources) Check(text string) error {
	address, err := parseAddress(text)
	if err != nil {
		return err
	}
	// Servers differ in what they make of these, so no prefix could be relied on.
	if strings.Contains(address.Path, "/..") || strings.ContainsAny(address.Path, `\%`) {
		return Refused(`write the address without "..", backslashes or doubled escapes`)
	}
	if address.Scheme == "https" && endpoint(address) == s.trusted || slices.ContainsFunc(s.prefixes, func(prefix *url.URL) bool { return under(address, prefix) }) {
		return nil
	}
	return refuse("%.200s is not on the portal's list of sources: ask an operator to add it to BERTH_IMAGE_SOURCES, or download the file and send that", Shown(text))
}

func under(address, prefix *url.URL) bool {
	return address.Scheme == prefix.Scheme && endpoint(address) == endpoint(prefix) &&
		strings.HasPrefix(address.Path+"/", strings.TrimSuffix(prefix.Path, "/")+"/")
}

func endpoint(address *url.URL) string {
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	return net.JoinHostPort(strings.ToLower(address.Hostname()), port)
}

// Trusting adds the server of an https address that an operator wrote in the federation file.
func (s Sources) Trusting(text string) Sources {
	if address, err := parseAddress(text); err == nil && address.Scheme == "https" {
		s.trusted = endpoint(address)
	}
	return s
}

// checkConnection is given the host and port of an address that passed Check, and what those resolved to.
// Whoever answers for a listed name must not be able to point it at the portal's own networks.
func (s Sources) checkConnection(named, resolved string) error {
	to, err := netip.ParseAddrPort(resolved)
	if err != nil {
		return errors.New("cannot tell where " + named + " leads")
	}
	ip := to.Addr().Unmap()
	if public(ip) || named == resolved || strings.EqualFold(named, s.trusted) ||
		slices.ContainsFunc(s.networks, func(network netip.Prefix) bool { return network.Contains(ip) }) {
		return nil
	}
	return refuse("%s leads to %s, which is not on the public internet: ask an operator to add its network to BERTH_IMAGE_SOURCES", named, ip)
}

func public(ip netip.Addr) bool {
	// Shared, reserved and translated ranges, which netip counts as global.
	special := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "64:ff9b::/32", "2002::/16"}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() &&
		!slices.ContainsFunc(special, func(network string) bool { return netip.MustParsePrefix(network).Contains(ip) })
}
