package charter

import "testing"

func TestLoadNamesAVersionThatItDoesNotKnow(t *testing.T) {
	const want = `it is a charter of version "0.2", not 0.1`
	if _, err := Load([]byte(`{"charter_dsl":"0.2"}`), nil, nil); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
