package images

import (
	"context"
	"slices"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/models/store"
	"github.com/berth-portal/berth/scheduler/inventory/disks"
	"github.com/berth-portal/berth/scheduler/inventory/edit"
)

// maxImages bounds a community's images, and their versions too, since every process keeps the whole catalogue in memory.
const maxImages = 1000

// rooms gives what the community of an image, and the actor, may still store. Operators
// have no quota of their own, and public images, which only they can add, have none at all.
func (s *Service) rooms(ctx context.Context, st *store.Store, actor models.Actor, community models.ID) (ofCommunity, ofPerson disks.Room, err error) {
	if community == 0 {
		return ofCommunity, ofPerson, nil
	}
	owner, err := st.Community(ctx, community)
	if err != nil {
		return ofCommunity, ofPerson, err
	}
	ofCommunity.Community, ofCommunity.Quota = owner.Name, s.disks.Quotas.Community
	if ofCommunity.Used, err = st.StoredFor(ctx, community); err != nil {
		return ofCommunity, ofPerson, err
	}
	ofPerson, err = PersonalRoom(ctx, st, s.disks.Quotas, actor)
	return ofCommunity, ofPerson, err
}

// PersonalRoom gives what a person may still store, in images and job logs together.
func PersonalRoom(ctx context.Context, st *store.Store, quotas disks.Quotas, actor models.Actor) (room disks.Room, err error) {
	if actor.IsOperator() {
		return room, nil
	}
	room.Quota = quotas.Person
	room.Used, err = st.StoredBy(ctx, actor.ID)
	return room, err
}

// Storage gives the quotas that bind the actor's uploads: their own, and those of their communities.
func (s *Service) Storage(ctx context.Context, actor models.Actor) (uses []models.StorageUse, err error) {
	var own disks.Room
	for _, community := range actor.Communities() {
		var shared disks.Room
		if shared, own, err = s.rooms(ctx, s.store, actor, community); err != nil {
			return nil, err
		}
		uses = append(uses, shared.StorageUse)
	}
	uses = append(uses, own.StorageUse)
	return slices.DeleteFunc(uses, func(use models.StorageUse) bool { return use.Quota == 0 }), nil
}

// roomToReceive is that for a file whose digest is not known yet. It may turn out to be the latest version, which takes no room.
func (s *Service) roomToReceive(ctx context.Context, actor models.Actor, image *models.Image) (disks.Room, error) {
	ofCommunity, ofPerson, err := s.rooms(ctx, s.store, actor, image.CommunityID)
	room := ofCommunity.Tighter(ofPerson)
	if latest := image.VersionFor(0); latest != nil {
		room.Spare = latest.Size
	}
	return room, err
}

// checkRoom comes under the lock, before a file becomes an image's next version.
func (s *Service) checkRoom(ctx context.Context, e *edit.Edit, image *models.Image, arrival *disks.Arrival) error {
	if latest := image.VersionFor(0); image.CommunityID == 0 || latest != nil && latest.Digest == arrival.Digest {
		return nil
	}
	images, versions := 0, 0
	for _, other := range e.Before.Images {
		if other.CommunityID == image.CommunityID {
			images, versions = images+1, versions+len(other.Versions)
		}
	}
	switch {
	case versions >= maxImages:
		return models.Conflictf("a community's images have at most %d versions in all: delete one first", maxImages)
	case images >= maxImages && image.ID == 0:
		return models.Conflictf("a community has at most %d images: add a version to one of them", maxImages)
	}
	ofCommunity, ofPerson, err := s.rooms(ctx, e.Tx.Store, e.Actor, image.CommunityID)
	if err != nil {
		return err
	}
	return ofCommunity.Tighter(ofPerson).Fit(arrival.Size)
}
