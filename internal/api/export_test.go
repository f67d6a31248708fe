package api

// Routes lists the table's routes as "METHOD path".
func Routes() (patterns []string) {
	for _, r := range routes() {
		patterns = append(patterns, r.method+" "+r.path)
	}
	return patterns
}
