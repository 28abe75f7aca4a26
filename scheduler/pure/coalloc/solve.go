package coalloc

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Limit is the time for local search and the solver together. It leaves a pass, which has two seconds, the time to start what they place.
const Limit = 1500 * time.Millisecond

// Solver gives the values of the variables of a program in the CPLEX LP format, as good as it can find before
// the context ends. Those that it leaves out are zero. Nothing that it says is trusted.
type Solver func(ctx context.Context, program string) (map[string]float64, error)

// Answer is where some jobs go.
type Answer struct {
	Allocation Allocation
	// Unsolved says why it is local search's answer. It is nil if it is the solver's.
	Unsolved error
}

// Solve asks a solver, which may be nil, for an allocation at least as good as the one that local search has
// found. Whatever the solver does, it returns when the context ends, with no worse than that one.
func (p *Problem) Solve(ctx context.Context, solver Solver, found Allocation) Answer {
	solved, err := p.ask(ctx, solver)
	if err != nil {
		return Answer{found, err}
	}
	// The program knows only run times. Local search settles its ties, such as a split that gains nothing.
	solved = p.Improve(ctx, solved)
	all := upTo(len(p.Jobs))
	ours, theirs := p.cost(found, all...), p.cost(solved, all...)
	ours.speed = theirs.speed
	if ours.below(theirs) {
		return Answer{found, errors.New("the solver's answer was no better")}
	}
	return Answer{Allocation: solved}
}

func (p *Problem) ask(ctx context.Context, solver Solver) (Allocation, error) {
	if solver == nil {
		return nil, errors.New("no solver is installed")
	}
	text, err := p.written()
	if err != nil {
		return nil, err
	}
	var values map[string]float64
	done := make(chan error, 1)
	go func() {
		var err error
		values, err = solver(ctx, text)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, errors.New("the solver ran out of time")
	case err = <-done:
	}
	if err != nil {
		return nil, fmt.Errorf("the solver failed: %w", err)
	}
	a, err := p.read(values)
	if err != nil {
		return nil, fmt.Errorf("the solver answered wrongly: %w", err)
	}
	return a, nil
}
