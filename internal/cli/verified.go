package cli

import (
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) showVerified(v *workspace.Verified) {
	word := green("Verified")
	if !v.Passed {
		word = bold("The seals hold")
	}
	if v.Window == (vault.Window{}) {
		a.out.say("%s: %s, with %s, from %s to %s.", word, phrase.Count(v.Events, "event"), phrase.Count(v.Decisions, "decision"), v.From, v.To)
		a.out.say("They are all of %s up to that time; %s checked, %s left out.", v.Origin, phrase.Count(v.Payloads, "payload"), changed(v.PayloadsLeftOut, yellow))
	} else {
		a.out.say("%s: events %s to %s of %s, with %s.", word, v.Window.First, v.Window.Last, v.Origin, phrase.Count(v.Decisions, "decision"))
		a.showWindow(&v.Summary)
		a.out.say("%s checked, %s left out.", phrase.Count(v.Payloads, "payload"), changed(v.PayloadsLeftOut, yellow))
	}
	if v.AgentID != "" && v.NoPayloads {
		a.out.say("The report, and any CSV or OCSF file, tell only of the calls of %s.", v.AgentID)
	} else if v.AgentID != "" {
		a.out.say("The arguments of every call of %s are there, but for any that were redacted. The report, and any CSV or OCSF file, tell of no other agent's calls.", v.AgentID)
	}
	if v.KeyRotations > 0 {
		a.out.say("After %s, each signed by the key before it, the log's key is %s.", phrase.Count(v.KeyRotations, "rotation"), v.Key)
	}
	if v.ClockResets > 0 {
		a.out.say("%s: event time goes back at %s, so the times before that may be wrong.", yellow("Note"), phrase.Count(v.ClockResets, "clock reset"))
	}
	if v.Since > 0 {
		a.out.say("The log extends the checkpoint that was kept: its first %s are as they were.", phrase.Count(v.Since, "event"))
	}
	if v.Result != nil {
		a.showReplay(v.Result)
	}
	if v.Projection != nil {
		a.showProjectionCheck(v.Projection)
	}
}

// showWindow gives times in full, since a fraction of a second decides what is in.
func (a *app) showWindow(s *vault.Summary) {
	from := edge(s.Window.From, "", "the log's start")
	if s.Closed() && s.From >= s.Window.To {
		a.out.say("%s: the log begins only at %s, after the window ends. Nothing is proven about the window.", yellow("Note"), s.From.String())
		return
	}
	if beginsLate(s) {
		defer a.out.say("%s: the log begins only at %s. It says nothing of any call before that.", yellow("Note"), s.From.String())
	}
	switch {
	case s.Closed():
		a.out.say("The window from %s to just before %s is complete.", from, s.Window.To.String())
	case s.To < s.Window.From:
		a.out.say("%s: the log ends at %s, before the window begins. Nothing is proven about the window.", yellow("Note"), s.To.String())
	default:
		a.out.say("The window from %s is complete up to %s, where the log ends. Nothing is proven about any later time.", from, s.To.String())
	}
}

// beginsLate reports whether the log is younger than the window's start.
func beginsLate(s *vault.Summary) bool { return s.Window.From != 0 && s.From > s.Window.From }

func (a *app) showReplay(r *replay.Result) {
	if r.Mismatched == 0 {
		a.out.say("Replayed %s: each was decided as the ratified policies say.", phrase.Count(r.Replayed, "call"))
	} else {
		a.out.say("\n%s: %s of the %s replayed did not go as the ratified policies say.", red("Mismatch"), r.Mismatched, phrase.Count(r.Replayed, "call"))
		t := newTable("EVENT", "DECISION ID", "AGENT", "ACTION", "WHY")
		for _, m := range r.Mismatches {
			t.add(m.Seq, m.DecisionID, m.AgentID, m.ActionType, m.Why)
		}
		if a.out.table(t); r.Mismatched > int64(len(r.Mismatches)) {
			a.out.say("These are the first %s.", len(r.Mismatches))
		}
	}
	if r.NotReplayable > 0 {
		a.out.say("Not replayed: %s, which Writ did not decide, and %s whose needed argument was redacted.", phrase.Count(r.Imported, "imported call"), r.Redacted)
	}
}
