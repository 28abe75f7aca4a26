package models

// MaxSSHKeys is how many a person may keep.
const MaxSSHKeys = 20

// SSHKey is a public key with which a person logs in to their machines.
type SSHKey struct {
	ID       ID
	PersonID ID
	// Line is the key's type and body, as in authorized_keys, with no options and no comment.
	Line        string
	Fingerprint string
	// Name is the comment that it came with, or else its type.
	Name    string
	AddedAt Time
}
