package models

// Details are what a booking keeps just as it was asked for. A field that is added here is
// in every request and every booking, is stored in a column of its own, and is booked again.
//
// A request's JSON is stored, and its digest recognises a retry. So a new field must be left out of that while it is empty.
type Details struct {
	Application string
	Run         Run `gorm:"serializer:json"`
	// UserData is given to each machine through cloud-init.
	UserData string
	// Each makes the booking a block. OwnJobs lets its members submit to it themselves on Slurm, where no share binds them.
	Each    *Share `gorm:"column:each_member;serializer:json" json:",omitempty"`
	OwnJobs bool   `json:",omitempty"`
	// Inside makes it a seat in that block.
	Inside ID `gorm:"column:inside_id" json:",omitempty"`
	// Answers are to its instruments' questions, by their keys.
	Answers map[string]string `gorm:"serializer:json" json:",omitempty"`
}

// CheckDetails adds what is wrong with the fields that can be judged by themselves. What to run depends on the rest of the request.
func (d Details) CheckDetails(invalid *Invalid) {
	if len(d.UserData) > int(MaxUserData) || !IsText(d.UserData) {
		invalid.Add("user_data", "use text of at most %s; have it fetch anything larger", MaxUserData)
	}
}
