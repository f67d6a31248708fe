package manual

import "testing"

func TestTheTuningTranscriptIsTrue(t *testing.T) { replay(t, "../../docs/tuning.md") }
