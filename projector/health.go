package projector

// Err returns why the last try to advance failed, or nil.
func (p *Projector) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}
