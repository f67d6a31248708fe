package window

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// A Union is what the members of some departments have used together, each counted once.
type Union struct {
	Departments []string
	Used        value.Decimal
}

// Members counts the agents in any of these departments, which are sorted.
func (c *Census) Members(departments []string) (members int) {
	for _, in := range c.agents {
		if in != nil && slices.ContainsFunc(in.departments, func(d string) bool { _, found := slices.BinarySearch(departments, d); return found }) {
			members++
		}
	}
	return members
}

// Unions totals each set of departments that a wanted agent is in.
//
// It goes from one set to the next by adding and dropping departments. The sets are in an order that
// seldom changes the large ones, so a department that holds everyone is added up once, not once for each team.
func (c *Census) Unions(r *Reading, wanted func(agent string, departments []string) bool) []Union {
	shares := c.shares(r)
	largestFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(len(shares[b]), len(shares[a])), strings.Compare(a, b))
	}
	paths := map[*cohort][]string{}
	for agent, in := range c.agents {
		if in != nil && paths[in] == nil && wanted(agent, in.departments) {
			paths[in] = slices.SortedFunc(slices.Values(in.departments), largestFirst)
		}
	}

	var used value.Decimal
	var held []string
	unions := make([]Union, 0, len(paths))
	for _, in := range slices.SortedFunc(maps.Keys(paths), func(a, b *cohort) int { return slices.Compare(paths[a], paths[b]) }) {
		path, common := paths[in], 0
		for common < min(len(held), len(path)) && held[common] == path[common] {
			common++
		}
		for _, department := range held[common:] {
			for _, s := range shares[department] {
				if s.holders--; s.holders == 0 {
					used = used.Sub(s.used)
				}
			}
		}
		for _, department := range path[common:] {
			for _, s := range shares[department] {
				if s.holders++; s.holders == 1 {
					used = used.Add(s.used)
				}
			}
		}
		held, unions = path, append(unions, Union{in.departments, used})
	}
	return unions
}

// A share is what one cohort has used.
type share struct {
	used    value.Decimal
	holders int // its departments that are in the union at hand
}

func (c *Census) shares(r *Reading) (byDepartment map[string][]*share) {
	byDepartment = map[string][]*share{}
	byCohort := map[*cohort]*share{}
	for _, use := range r.Uses {
		in := c.agents[use.Agent]
		if in == nil {
			continue
		}
		s := byCohort[in]
		if s == nil {
			s = new(share)
			byCohort[in] = s
			for _, department := range in.departments {
				byDepartment[department] = append(byDepartment[department], s)
			}
		}
		s.used = s.used.Add(use.Used)
	}
	return byDepartment
}
