package gate

// After has f called once the command's events are durable, and never if they may not be. That is outside
// the loop, and before Do returns unless its caller has stopped waiting.
func (tx *Tx) After(f func()) { tx.after = append(tx.after, f) }

// keep replaces what an earlier run of the job's command has left.
func (j job) keep(after []func()) {
	if j.after == nil && after != nil {
		j.after = make([][]func(), len(j.commands))
	}
	if j.after != nil {
		j.after[j.index] = after
	}
}

// finish waits until the request is done.
func (r *request) finish() {
	<-r.done
	for i, after := range r.after {
		if r.errs[i] != nil {
			continue
		}
		for _, f := range after {
			f()
		}
	}
}
