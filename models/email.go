package models

import (
	"errors"
	"net/mail"
	"strings"
)

// maxEmailLength is the longest address that SMTP carries.
const maxEmailLength = 254

// ParseEmail reads one address, bare or as a mail program copies it, in the form
// that people are matched by.
func ParseEmail(text string) (string, error) {
	address, err := mail.ParseAddress(strings.TrimSpace(text))
	// An address that needs quotes comes out without them, and could not be read again.
	if err == nil {
		address, err = mail.ParseAddress(address.Address)
	}
	if err != nil {
		return "", errors.New("write one email address, such as name@example.org")
	}
	if len(address.Address) > maxEmailLength {
		return "", errors.New("use an address of at most 254 characters")
	}
	return strings.Map(lowerASCII, address.Address), nil
}

// lowerASCII leaves other letters alone: Unicode lowers the kelvin sign to k,
// which would let one mailbox pass for another.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}
