package manual

import "testing"

func TestTheGuideToDraftsIsTrue(t *testing.T) { replay(t, "../../docs/drafts.md") }

func TestTheSecondKeysTranscriptIsTrue(t *testing.T) { replay(t, "../../docs/second-key.md") }
