package charter

import "github.com/writ-ledger/writ/evaluator/internal/rule"

// Checks returns the constraints of the hook of Bindings[i], if it has one.
func (c *Charter) Checks(i int) []*rule.Rule { return c.bindings[i].checks }

// JudgesLater reports whether b has its say on an outcome or a certificate, and not before a call.
func (b *Binding) JudgesLater() bool { return b.Phase == post || isOwn(b.Attach.Action) }
