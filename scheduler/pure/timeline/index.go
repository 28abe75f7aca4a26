package timeline

import (
	"cmp"
	"iter"
	"slices"

	"github.com/berth-portal/berth/models"
)

// Index finds the values whose spans overlap a given one. It is immutable: a
// change gives a new index that shares all but one path of its tree with the
// old. The zero Index is empty.
type Index[T any] struct{ root *node[T] }

// node belongs to a treap ordered by start and then ID.
type node[T any] struct {
	span        models.Span
	id          models.ID
	value       T
	left, right *node[T]
	// lastEnd is the latest end in the subtree.
	lastEnd models.Time
}

// priority scatters IDs, which balances the tree without randomness.
func (n *node[T]) priority() uint64 {
	x := uint64(n.id) * 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0xbf58476d1ce4e5b9
}

func (n *node[T]) before(start models.Time, id models.ID) bool {
	return n.span.Start < start || n.span.Start == start && n.id < id
}

// over gives a copy of the node with other children.
func (n node[T]) over(left, right *node[T]) *node[T] {
	n.adopt(left, right)
	return &n
}

// adopt gives other children to a node that no index has yet.
func (n *node[T]) adopt(left, right *node[T]) {
	n.left, n.right, n.lastEnd = left, right, n.span.End
	if left != nil {
		n.lastEnd = max(n.lastEnd, left.lastEnd)
	}
	if right != nil {
		n.lastEnd = max(n.lastEnd, right.lastEnd)
	}
}

// With adds a value under an ID that is not in the index.
func (x Index[T]) With(span models.Span, id models.ID, value T) Index[T] {
	return Index[T]{x.root.insert(&node[T]{span: span, id: id, value: value})}
}

// WithAll adds many values, each under an ID that is not in the index. Into an empty index it puts
// them without the copy of a path that each would cost, which is most of what loading a calendar allocates.
func (x Index[T]) WithAll(values []T, keyOf func(T) (models.Span, models.ID)) Index[T] {
	if x.root != nil {
		for _, value := range values {
			span, id := keyOf(value)
			x = x.With(span, id, value)
		}
		return x
	}
	nodes := make([]*node[T], len(values))
	for i, value := range values {
		span, id := keyOf(value)
		nodes[i] = &node[T]{span: span, id: id, value: value}
	}
	slices.SortFunc(nodes, func(a, b *node[T]) int {
		return cmp.Or(cmp.Compare(a.span.Start, b.span.Start), cmp.Compare(a.id, b.id))
	})
	// edge is the path from the root to the last node. Each new one takes those of lower priority as its left side.
	var edge []*node[T]
	cut := func(keep func(*node[T]) bool) (below *node[T]) {
		for len(edge) > 0 && !keep(edge[len(edge)-1]) {
			n := edge[len(edge)-1]
			n.adopt(n.left, below)
			edge, below = edge[:len(edge)-1], n
		}
		return below
	}
	for _, fresh := range nodes {
		fresh.left = cut(func(n *node[T]) bool { return n.priority() >= fresh.priority() })
		edge = append(edge, fresh)
	}
	return Index[T]{cut(func(*node[T]) bool { return false })}
}

func (n *node[T]) insert(fresh *node[T]) *node[T] {
	switch {
	case n == nil || fresh.priority() > n.priority():
		return fresh.over(n.split(fresh.span.Start, fresh.id))
	case n.before(fresh.span.Start, fresh.id):
		return n.over(n.left, n.right.insert(fresh))
	default:
		return n.over(n.left.insert(fresh), n.right)
	}
}

func (n *node[T]) split(start models.Time, id models.ID) (before, after *node[T]) {
	if n == nil {
		return nil, nil
	}
	if n.before(start, id) {
		before, after = n.right.split(start, id)
		return n.over(n.left, before), after
	}
	before, after = n.left.split(start, id)
	return before, n.over(after, n.right)
}

// Without removes a value, and reports whether it was there.
func (x Index[T]) Without(start models.Time, id models.ID) (Index[T], bool) {
	root, found := x.root.remove(start, id)
	return Index[T]{root}, found
}

func (n *node[T]) remove(start models.Time, id models.ID) (rest *node[T], found bool) {
	switch {
	case n == nil:
		return nil, false
	case n.id == id:
		return join(n.left, n.right), true
	case n.before(start, id):
		rest, found = n.right.remove(start, id)
		return n.over(n.left, rest), found
	default:
		rest, found = n.left.remove(start, id)
		return n.over(rest, n.right), found
	}
}

func join[T any](before, after *node[T]) *node[T] {
	switch {
	case before == nil:
		return after
	case after == nil:
		return before
	case before.priority() > after.priority():
		return before.over(before.left, join(before.right, after))
	default:
		return after.over(join(before, after.left), after.right)
	}
}

// Overlapping yields the values that share an instant with the span, by start and then ID.
func (x Index[T]) Overlapping(span models.Span) iter.Seq[T] {
	return func(yield func(T) bool) { x.root.walk(span, yield) }
}

func (n *node[T]) walk(span models.Span, yield func(T) bool) (more bool) {
	if n == nil || n.lastEnd <= span.Start {
		return true
	}
	return n.left.walk(span, yield) &&
		n.span.Start < span.End &&
		(n.span.End <= span.Start || yield(n.value)) &&
		n.right.walk(span, yield)
}

// StartsAfter reports whether any span starts later than the time.
func (x Index[T]) StartsAfter(t models.Time) bool {
	for n := x.root; n != nil; n = n.right {
		if n.span.Start > t {
			return true
		}
	}
	return false
}

// EndsAfter reports whether any span ends later than the time.
func (x Index[T]) EndsAfter(t models.Time) bool { return x.root != nil && x.root.lastEnd > t }
