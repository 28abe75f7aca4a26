package models

import (
	"errors"
	"regexp"
	"slices"
)

// SiteLogin is a person's account at a site.
type SiteLogin struct {
	PersonID ID `gorm:"primaryKey;autoIncrement:false"`
	SiteID   ID `gorm:"primaryKey;autoIncrement:false"`
	Name     string
	Source   Source
	// Person is filled in when a site's logins are listed.
	Person Person `gorm:"-"`
}

// accountName admits nothing that a command could take for a number, an option or a list.
var accountName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9._-]{0,31}$`)

// IsLogin reports whether some text has the form of a Unix account's name.
func IsLogin(text string) bool { return accountName.MatchString(text) }

// ParseLogin reads the name of a person's Unix account. Only the site knows all its
// system accounts, so its driver checks the number too before it runs anything.
func ParseLogin(text string) (string, error) {
	system := []string{"root", "daemon", "bin", "sys", "adm", "nobody", "slurm", "munge", "sshd", "postgres", "www-data"}
	switch {
	case !IsLogin(text):
		return "", errors.New("write a Unix account's name, of up to 32 letters, digits, dots, hyphens and underscores")
	case slices.Contains(system, text):
		return "", errors.New("name the person's own account, not root or another of the system's")
	}
	return text, nil
}
