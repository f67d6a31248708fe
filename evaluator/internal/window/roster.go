package window

import (
	"fmt"
	"slices"
	"strings"
)

// A Roster knows the agents of a workspace and their departments. The zero Roster is empty, and a nil one reads so.
//
// Agents with the same departments form a cohort. A department is then a union of a few disjoint
// cohorts, and its total costs the same whether it has ten members or ten thousand.
type Roster struct {
	agents  map[string]*cohort // nil for an agent in no department
	cohorts map[string]*cohort
	version int // rises when anyone's departments change
	circles map[circleKey]*Circle
}

type cohort struct {
	key         string
	departments []string
	members     int
}

func (r *Roster) all() map[string]*cohort {
	if r == nil {
		return nil
	}
	return r.agents
}

// Len returns the number of agents.
func (r *Roster) Len() int { return len(r.all()) }

// Has reports whether the agent is on the roster.
func (r *Roster) Has(agent string) bool {
	_, ok := r.all()[agent]
	return ok
}

// Departments returns an agent's departments, sorted. The caller must not change them.
func (r *Roster) Departments(agent string) []string {
	if c := r.all()[agent]; c != nil {
		return c.departments
	}
	return nil
}

// Set puts an agent on the roster, in exactly these departments.
func (r *Roster) Set(agent string, departments []string) {
	if r.agents == nil {
		r.agents, r.cohorts = map[string]*cohort{}, map[string]*cohort{}
	}
	departments = slices.Compact(slices.Sorted(slices.Values(departments)))
	if r.Has(agent) && slices.Equal(r.Departments(agent), departments) {
		return // a change makes the counters total their cohorts anew
	}
	r.Remove(agent)
	var joined *cohort
	if len(departments) > 0 {
		key := fmt.Sprintf("%q", departments)
		if joined = r.cohorts[key]; joined == nil {
			joined = &cohort{key: key, departments: departments}
			r.cohorts[key] = joined
		}
		joined.members++
		r.changed()
	}
	r.agents[agent] = joined
}

// Remove takes an agent off the roster.
func (r *Roster) Remove(agent string) {
	if left := r.agents[agent]; left != nil {
		if left.members--; left.members == 0 {
			delete(r.cohorts, left.key)
		}
		r.changed()
	}
	delete(r.agents, agent)
}

func (r *Roster) changed() { r.version, r.circles = r.version+1, nil }

// A Circle is the present members of some departments, each once.
type Circle struct {
	Name    string
	Members int

	roster  *Roster
	cohorts []*cohort
}

// NameOf returns the name of the circle of these departments.
func NameOf(departments []string) string { return strings.Join(departments, ",") }

func (c *Circle) has(agent string) bool { return slices.Contains(c.cohorts, c.roster.agents[agent]) }

type circleKey struct {
	cohort     *cohort
	department string
}

// CircleOf returns the members of one department or, if it is empty, of all the agent's
// departments. The agent must be in at least one. The circle is good until the roster changes.
func CircleOf(r *Roster, agent, department string) *Circle {
	key, departments := circleKey{department: department}, []string{department}
	if department == "" {
		key.cohort = r.agents[agent]
		departments = key.cohort.departments
	}
	if circle, ok := r.circles[key]; ok {
		return circle
	}
	circle := &Circle{Name: NameOf(departments), roster: r}
	for _, c := range r.cohorts {
		if slices.ContainsFunc(c.departments, func(d string) bool { return slices.Contains(departments, d) }) {
			circle.cohorts, circle.Members = append(circle.cohorts, c), circle.Members+c.members
		}
	}
	if r.circles == nil {
		r.circles = map[circleKey]*Circle{}
	}
	r.circles[key] = circle
	return circle
}
