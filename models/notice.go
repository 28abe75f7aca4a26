package models

import "slices"

// NoticeKind is what a notice is about. People choose by kind what they get.
type NoticeKind string

// The kinds of notice.
const (
	NoticeConfirmed  NoticeKind = "confirmed"
	NoticeMoved      NoticeKind = "moved"
	NoticeCancelled  NoticeKind = "cancelled"
	NoticeShared     NoticeKind = "shared"
	NoticeStarting   NoticeKind = "starting"
	NoticeReady      NoticeKind = "ready"
	NoticeEnding     NoticeKind = "ending"
	NoticeAtRisk     NoticeKind = "at-risk"
	NoticeOutage     NoticeKind = "outage"
	NoticeAllClear   NoticeKind = "all-clear"
	NoticePreempted  NoticeKind = "preempted"
	NoticeFailed     NoticeKind = "failed"
	NoticeUnfinished NoticeKind = "unfinished"
	NoticeSlotFreed  NoticeKind = "slot-freed"
	NoticeApproval   NoticeKind = "approval"
	NoticeBudget     NoticeKind = "budget"
	NoticeExpiring   NoticeKind = "expiring"
	NoticeContract   NoticeKind = "contract"
	NoticeMembership NoticeKind = "membership"
	NoticeJoining    NoticeKind = "joining"
	NoticeTraining   NoticeKind = "training"
)

// ExpiryNotice is how long ahead people are told of an expiry. It leaves time to buy a renewal.
const ExpiryNotice = 45 * Day

// NoticeTopic describes a kind of notice.
type NoticeTopic struct {
	Kind NoticeKind
	// Label starts a subject, and When completes "You get one when …".
	Label, When string
	// Pressing notices wait only seconds for others to share a mail with.
	Pressing bool
}

// NoticeTopics lists every kind, in the order in which people are shown them.
func NoticeTopics() []NoticeTopic {
	return []NoticeTopic{
		{NoticeConfirmed, "Confirmed", "a booking is made or approved, or leaves the queue", false},
		{NoticeMoved, "Changed", "its time, name, description or meeting link changes, or it is released early", false},
		{NoticeCancelled, "Cancelled", "it is cancelled or declined", false},
		{NoticeShared, "Shared", "you are added to a booking or taken off it, or it is handed over", false},
		{NoticeStarting, "Starting soon", "it starts in a quarter of an hour", true},
		{NoticeReady, "Ready", "its hosts or its session can be used", true},
		{NoticeEnding, "Ending soon", "it is about to end, or to be released because nobody is using it", true},
		{NoticeAtRisk, "At risk", "it may lack hosts or licence seats, or is going to be preempted", true},
		{NoticeAllClear, "All clear", "it is no longer at risk, or is not going to be preempted after all", true},
		{NoticeOutage, "Outage", "what it is using is down or is back, or it is credited for that", true},
		{NoticePreempted, "Preempted", "it is stopped to make room for a higher tier", true},
		{NoticeFailed, "Failed", "it could not be delivered, or broke off", true},
		{NoticeUnfinished, "Did not finish", "its script or program is stopped because its time has run out", true},
		{NoticeSlotFreed, "Slot freed", "a time that you are waiting for can be had, or awaits approval", true},
		{NoticeApproval, "Approval wanted", "a booking waits for your approval", false},
		{NoticeBudget, "Budget low", "a contract of a community that you administer has a tenth of its budget left", false},
		{NoticeExpiring, "Expiring", "a licence or a contract that you look after is about to end", false},
		{NoticeContract, "Contract", "terms are proposed, answered or set, or a contract is suspended, resumed or ended", false},
		{NoticeMembership, "Membership", "you join or leave a community, or a role of yours changes or is about to lapse", false},
		{NoticeJoining, "Newcomers", "someone asks to join a community that you administer, or needs a login at a site that you operate", false},
		{NoticeTraining, "Training", "your training on an instrument is recorded or withdrawn, or is about to run out", false},
	}
}

// Topic describes the kind. One that is unknown has the zero topic.
func (k NoticeKind) Topic() NoticeTopic {
	topics := NoticeTopics()
	if i := slices.IndexFunc(topics, func(t NoticeTopic) bool { return t.Kind == k }); i >= 0 {
		return topics[i]
	}
	return NoticeTopic{}
}

// Notice tells one person of something, in the portal and by mail.
type Notice struct {
	ID ID
	At Time
	// It is for a person, or else for the Address of an attendee who has no account.
	PersonID ID
	Address  string

	Kind NoticeKind
	// Subject is one line that stands by itself, such as "Slot freed: Wing test". Text may say more.
	Subject, Text string
	// Link is a path on the portal.
	Link string
	// Span, if set, is the time that it speaks of, which each reader sees in their own zone.
	Span
	// Bookings are those whose invitations its mail carries.
	Bookings []ID `gorm:"serializer:json"`

	// Shown puts it in the inbox. Unmailed says that it has yet to go into a mail.
	Shown, Seen, Unmailed bool
}

// NoticeChoice is how a person wants one kind of notice. Without one they get it both ways.
type NoticeChoice struct {
	PersonID     ID
	Kind         NoticeKind
	Portal, Mail bool
}
