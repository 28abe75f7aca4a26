package models

// CredentialKind says where a credential is accepted.
type CredentialKind string

// The kinds of credential.
const (
	// Login is a browser's, and opens only the pages.
	Login CredentialKind = "login"
	// Token opens only the API.
	Token CredentialKind = "token"
)

// Credential is a secret that stands for a person until it expires.
type Credential struct {
	ID       ID
	PersonID ID
	Kind     CredentialKind
	// Digest is the secret's SHA-256. The secret itself is never stored.
	Digest string
	// Name reminds a token's owner what it is for.
	Name      string
	IssuedAt  Time
	ExpiresAt Time
	// UsedAt is a token's last use, to within a minute.
	UsedAt Time
	TokenScope
}

// Proof names the credential that a request came with, so that what it opens can end with it.
type Proof struct {
	Kind   CredentialKind
	Digest string
	TokenScope
}

// TokenScope narrows what a token can do. The zero one leaves it all that its owner can.
type TokenScope struct {
	// ReadOnly also keeps it from what would let its holder act as the owner: files, logs, sessions and feeds.
	ReadOnly bool
	// CommunityID keeps it to the owner's role there.
	CommunityID ID
}
