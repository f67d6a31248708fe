// Package expr is the language of contracts: literals, names, lists, comparisons, in, arithmetic and
// boolean operators. cel-go parses it, and the tree is then run here.
//
// The logic has three values. What cannot be worked out is unknown, never an error, and stays unknown
// unless the rest decides: unknown or true is true, and unknown and false is false. So a result that is
// known while some names are unknown is the result whatever those names turn out to hold.
package expr

import (
	"iter"
	"slices"
	"strings"
)

// An Op is what a node does.
type Op uint8

// The nodes. Those from Equal to In are the comparisons.
const (
	Name Op = iota + 1
	Null
	Bool
	Number
	Text
	List
	Not
	And
	Or
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	In
	Negate
	Add
	Subtract
	Multiply
	Divide
	Remainder
)

// A Node is an expression, as plain data. It never changes.
type Node struct {
	Op   Op
	Text string   // of a literal: its content, or its digits
	Path []string // of a name
	Args []*Node
}

// All yields n and every node below it.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, arg := range n.Args {
		if !arg.walk(yield) {
			return false
		}
	}
	return true
}

// Sound reports whether a tree that did not come from Parse has a shape that can be run.
func (n *Node) Sound() bool {
	if n == nil || n.Op < Name || n.Op > Remainder || (n.Op == Name) != (len(n.Path) > 0) {
		return false
	}
	operands := 2
	switch n.Op {
	case Name, Null, Bool, Number, Text:
		operands = 0
	case Not, Negate:
		operands = 1
	case List:
		operands = len(n.Args)
	}
	return len(n.Args) == operands && !slices.ContainsFunc(n.Args, func(arg *Node) bool { return !arg.Sound() })
}

// Dotted returns a name as it is written.
func (n *Node) Dotted() string { return strings.Join(n.Path, ".") }

// Compares reports whether n is a comparison.
func (n *Node) Compares() bool { return Equal <= n.Op && n.Op <= In }
