package models

// The duties that tell people of things.
const (
	// DutyNotices turns the log into notices, and notices into mail.
	DutyNotices Duty = "notices"
	// DutyReminders gives notice of what comes with time: starts, ends, expiries and low budgets.
	DutyReminders Duty = "reminders"
	// DutyMail sends mail. It is apart, so that a server that hangs delays nothing else.
	DutyMail Duty = "mail"
)

// DeclinePath starts the address at which an attendee declines further mail.
const DeclinePath = "/decline/"

// Mail is one message to one address.
type Mail struct {
	ID ID
	At Time
	// Key is its Message-ID, by which a mail program knows one that came twice.
	Key string
	// PersonID is none for an attendee who has no account.
	PersonID      ID
	Address       string
	Subject, Body string
	Invitations   []Invitation `gorm:"serializer:json"`
	// DeclineURL stops further mail to such an attendee.
	DeclineURL string

	// Due is when to try it next. It is Forever once the server has refused it for good.
	Due      Time
	Failures int
	Error    string
	SentAt   Time
}

// TableName tells GORM the plural.
func (*Mail) TableName() string { return "mails" }

// Invitation is an iCalendar file in a mail.
type Invitation struct {
	// Method is iTIP's: REQUEST, CANCEL or PUBLISH.
	Method, File, Calendar string
}

// Rejection is a mail server's refusal of one mail, and says nothing of the others.
type Rejection struct {
	Reason    string
	Permanent bool
}

func (r Rejection) Error() string { return r.Reason }

// Guest is an attendee who has no account, and has been sent mail.
type Guest struct {
	Address string `gorm:"primaryKey"`
	// Secret is stored sealed, and found by its Digest.
	Secret, Digest string
	Declined       bool
}
