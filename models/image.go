package models

import (
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// ImageFormat is how a disk is laid out in a file.
type ImageFormat string

// The formats.
const (
	QCOW2 ImageFormat = "qcow2"
	Raw   ImageFormat = "raw"
)

// Image is a name in the catalogue, with its versions.
type Image struct {
	ID          ID
	Name        string
	Description string
	// CommunityID is none for a public image.
	CommunityID ID
	// OwnerID is whoever added it, and none if the federation file did.
	OwnerID ID
	// Classes are the names of those that it runs on. None means all.
	Classes []string `gorm:"serializer:json"`
	// Licence names a pool, of which a booking holds a seat for each host or instance.
	Licence string
	// Login is the account in the guest that gets the member's SSH keys.
	Login string
	// Versions are those that have not been deleted, the oldest first.
	Versions []ImageVersion `gorm:"-"`
}

// OpenTo reports whether a community may book the image.
func (i *Image) OpenTo(community ID) bool { return i.CommunityID == 0 || i.CommunityID == community }

// SeenBy reports whether someone may know of the image, and so of its versions.
func (i *Image) SeenBy(actor Actor) bool {
	return actor.Known() && i.CommunityID == 0 || actor.Sees(i.CommunityID)
}

// ManagedBy reports whether someone may change the image, and delete its versions.
func (i *Image) ManagedBy(actor Actor) bool {
	return actor.IsOperator() || actor.BelongsTo(i.CommunityID) && (actor.Administers(i.CommunityID) || actor.ID == i.OwnerID)
}

// VersionFor gives the version that a contract has frozen, or else the latest, or nil if there is none.
func (i *Image) VersionFor(contract ID) *ImageVersion {
	if frozen := i.LockedVersion(contract); frozen != nil || len(i.Versions) == 0 {
		return frozen
	}
	return &i.Versions[len(i.Versions)-1]
}

// LockedVersion gives the version that a contract has frozen, or nil.
func (i *Image) LockedVersion(contract ID) *ImageVersion {
	return Find(i.Versions, func(v *ImageVersion) bool { return slices.Contains(v.LockedBy, contract) })
}

// ImageVersion is one disk, which never changes.
type ImageVersion struct {
	ID      ID
	ImageID ID
	// Number counts an image's versions from 1.
	Number int
	// Digest is the file's SHA-256, in hexadecimal.
	Digest string
	Format ImageFormat
	// Size is the file's, and DiskSize the disk's as a guest sees it.
	Size, DiskSize Bytes
	// Source is the file name or the address that it came from.
	Source  string
	AddedBy string
	// PersonID is whose quota it counts against.
	PersonID ID
	AddedAt  Time
	// FromFile says that the federation file gave it.
	FromFile bool
	// Deleted versions are kept so that their numbers are not used again.
	Deleted bool

	// Image is the image's name. It and LockedBy, the contracts that have frozen it, are filled in with the inventory.
	Image    string `gorm:"-"`
	LockedBy []ID   `gorm:"-"`
}

// Disk is what is known of a file from reading it.
type Disk struct {
	Digest         string
	Format         ImageFormat
	Size, DiskSize Bytes
}

// Disk describes the version's file.
func (v *ImageVersion) Disk() Disk { return Disk{v.Digest, v.Format, v.Size, v.DiskSize} }

// ParseDigest reads a SHA-256, also as sha256sum prints it or with "sha256:" before it.
func ParseDigest(text string) (string, error) {
	text, _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(text)), " ")
	text = strings.TrimPrefix(text, "sha256:")
	if sum, err := hex.DecodeString(text); err != nil || len(sum) != 32 {
		return "", errors.New("write the 64 hexadecimal digits that sha256sum prints")
	}
	return text, nil
}

// String names the version as a request does: "tiny@3".
func (v *ImageVersion) String() string { return v.Image + "@" + strconv.Itoa(v.Number) }

// ImageNamed finds the image of "tiny" or "tiny@3", or gives nil.
func (inv *Inventory) ImageNamed(name string) *Image {
	name, _, _ = strings.Cut(name, "@")
	return Find(inv.Images, func(i *Image) bool { return i.Name == name })
}

// VersionNamed finds "tiny@3", or gives nil.
func (inv *Inventory) VersionNamed(name string) *ImageVersion {
	if image := inv.ImageNamed(name); image != nil {
		return Find(image.Versions, func(v *ImageVersion) bool { return v.String() == name })
	}
	return nil
}

// Version finds a version that has not been deleted, or gives nil.
func (inv *Inventory) Version(id ID) *ImageVersion {
	for i := range inv.Images {
		if version := Find(inv.Images[i].Versions, func(v *ImageVersion) bool { return v.ID == id }); version != nil {
			return version
		}
	}
	return nil
}

// VersionsOf gives the versions whose file has a digest.
func (inv *Inventory) VersionsOf(digest string) (versions []ImageVersion) {
	for i := range inv.Images {
		for _, version := range inv.Images[i].Versions {
			if version.Digest == digest {
				versions = append(versions, version)
			}
		}
	}
	return versions
}

// Cached is some hosts that hold a version of an image.
type Cached struct {
	VersionID ID      `json:"version"`
	Hosts     HostSet `json:"hosts"`
}

// Fetch is a file that a worker is to bring into the catalogue. It is forgotten once it is there.
type Fetch struct {
	ID       ID
	PersonID ID
	Image    string
	// Address says which machine it is, if Duty is to save one.
	Address string
	Duty    Duty `gorm:"default:fetch"`
	// Spec is the rest of what was asked for, as JSON.
	Spec    string
	AskedAt Time
	// Size is zero until the server has told it.
	Size, Received Bytes
	// Error says why it has failed.
	Error string
}

// StorageUse is what a community or a person keeps in the portal's data folder, under a quota.
type StorageUse struct {
	// Community is empty for the person who asks.
	Community   string
	Quota, Used Bytes
}

func (u StorageUse) String() string {
	amounts := " used " + u.Used.Rounded() + " of a storage quota of " + u.Quota.Rounded()
	if u.Community == "" {
		return "you have" + amounts
	}
	return u.Community + " has" + amounts
}
