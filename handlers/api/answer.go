package api

import (
	"github.com/berth-portal/berth/handlers/api/wire"
)

// answer is a response with nothing but a body.
type answer[T any] struct{ Body T }

// reply converts what a service gave, unless it failed.
func reply[From, To any](from From, err error, convert func(From) To) (*answer[To], error) {
	if err != nil {
		return nil, err
	}
	return &answer[To]{convert(from)}, nil
}

func replyList[From, To any](from []From, err error, convert func(*From) To) (*answer[wire.List[To]], error) {
	return reply(from, err, func(from []From) wire.List[To] { return wire.List[To]{Items: wire.Each(from, convert)} })
}

// statusAnswer is a response whose status depends on what was done.
type statusAnswer[T any] struct {
	Status int
	Body   T
}
