-- The tables are private. The views below them are public, and keep their columns for good.

-- One row: the head of the ledger up to which the tables are whole.
CREATE TABLE watermark (one INTEGER PRIMARY KEY CHECK (one = 1), workspace TEXT NOT NULL, size INTEGER NOT NULL, head TEXT NOT NULL);

-- A row has its hash and its line only until its block of 64 is whole: see lines.go.
CREATE TABLE event_rows (seq INTEGER PRIMARY KEY, hash BLOB, line TEXT);
CREATE TABLE event_blocks (block INTEGER PRIMARY KEY, lines BLOB NOT NULL);

CREATE TABLE call_rows (
	seq         INTEGER PRIMARY KEY, -- of the decision
	decision_id TEXT NOT NULL,
	time        TEXT NOT NULL,
	agent_id    TEXT NOT NULL,
	session_id  TEXT NOT NULL,
	request_id  TEXT NOT NULL,
	action_type TEXT NOT NULL,
	action_key  TEXT NOT NULL, -- folded, as rules match it
	decision    TEXT NOT NULL,
	went_ahead  INTEGER NOT NULL,
	import      TEXT NOT NULL,

	-- What the filters' indexes hold: see keys.go. No view shows these, so no user's query is planned on them.
	micros       INTEGER NOT NULL,
	verdict      INTEGER NOT NULL,
	agent_hash   INTEGER NOT NULL,
	session_hash INTEGER, -- null without a session
	action_hash  INTEGER NOT NULL,
	finding_bits INTEGER NOT NULL,

	findings  TEXT,
	annex     TEXT,
	payload   TEXT NOT NULL,
	arguments TEXT -- only where a JSON path could find others
);
CREATE INDEX calls_by_id ON call_rows (decision_id);
CREATE INDEX calls_by_time ON call_rows (time);
CREATE INDEX calls_by_verdict ON call_rows (verdict, micros);
CREATE INDEX calls_by_action ON call_rows (action_hash, verdict, micros);
CREATE INDEX calls_by_agent ON call_rows (agent_hash, verdict, micros, seq, action_hash, finding_bits);
CREATE INDEX calls_by_session ON call_rows (session_hash, verdict, micros, seq, action_hash, finding_bits) WHERE session_hash IS NOT NULL;

-- A row for each filter by policy, rule and shadow that a call passes.
CREATE TABLE finding_keys (
	finding_hash INTEGER, verdict INTEGER, micros INTEGER, seq INTEGER, action_hash INTEGER NOT NULL,
	PRIMARY KEY (finding_hash, verdict, micros, seq), UNIQUE (finding_hash, action_hash, verdict, micros, seq)
) WITHOUT ROWID;

-- The calls of each hour, six hours and day, counted: see tally.go.
CREATE TABLE tally_names (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, policy_id TEXT NOT NULL, id TEXT NOT NULL, UNIQUE (kind, policy_id, id));
CREATE TABLE tallies (
	kind TEXT NOT NULL, step INTEGER NOT NULL, start INTEGER NOT NULL, import TEXT NOT NULL, sheet INTEGER NOT NULL,
	total INTEGER NOT NULL, counts BLOB NOT NULL,
	UNIQUE (kind, step, start, import, sheet)
);

CREATE TABLE case_rows (micros INTEGER, seq INTEGER, agent_id TEXT NOT NULL, session_id TEXT NOT NULL, payload TEXT NOT NULL, PRIMARY KEY (micros, seq));

CREATE TABLE finished_imports (hash TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE tree_nodes (level INTEGER, position INTEGER, hash BLOB NOT NULL, PRIMARY KEY (level, position)) WITHOUT ROWID;

CREATE VIEW event_lines AS
SELECT seq,
	coalesce(hash, packed_hash((SELECT lines FROM event_blocks WHERE block = seq / 64), seq % 64)) AS hash,
	coalesce(line, packed_line((SELECT lines FROM event_blocks WHERE block = seq / 64), seq % 64)) AS line
FROM event_rows;

CREATE VIEW counted_calls AS
SELECT (SELECT workspace FROM watermark) AS workspace, * FROM call_rows
WHERE import = '' OR import IN (SELECT hash FROM finished_imports);

CREATE VIEW events AS
SELECT (SELECT workspace FROM watermark) AS workspace, seq,
	line ->> '$.id' AS id, line ->> '$.time' AS time, line ->> '$.type' AS type, lower(hex(hash)) AS hash, line
FROM event_lines;

CREATE VIEW decisions AS
SELECT workspace, seq, decision_id, time, agent_id, session_id, request_id, action_type, decision, went_ahead,
	import <> '' AS imported,
	coalesce(arguments, CASE json_type(payload, '$.metadata.arguments')
		WHEN 'object' THEN payload -> '$.metadata.arguments'
		ELSE coalesce(payload -> '$.metadata', '{}')
	END) AS arguments,
	coalesce(annex ->> '$.escalation_id', '') AS escalation_id, coalesce(annex ->> '$.approval.escalation_id', '') AS approval_id
FROM counted_calls;

CREATE VIEW findings AS
SELECT c.workspace, c.seq, c.decision_id,
	f.value ->> '$.policy_id' AS policy_id, f.value ->> '$.rule_id' AS rule_id,
	f.value ->> '$.decision' AS decision, f.value ->> '$.reason' AS reason, 0 AS shadow
FROM counted_calls c, json_each(c.findings) f
WHERE c.findings IS NOT NULL
UNION ALL
SELECT c.workspace, c.seq, c.decision_id, f.value ->> '$.policy_id', f.value ->> '$.rule_id', f.value ->> '$.decision', f.value ->> '$.reason', 1
FROM counted_calls c, json_each(c.annex, '$.shadow_findings') f
WHERE c.annex IS NOT NULL;

CREATE VIEW outcomes AS
SELECT workspace, seq, time, line ->> '$.data.decision_id' AS decision_id, line ->> '$.data.status' AS status,
	line ->> '$.data.duration_ms' AS duration_ms, coalesce(line ->> '$.data.result_hash', '') AS result_hash
FROM events WHERE type = 'outcome.recorded';

CREATE VIEW receipts AS
SELECT c.workspace, c.seq, c.decision_id,
	json_object(
		'policy_set', d.line -> '$.data.policy_set', 'policies_triggered', d.line -> '$.data.policies_triggered',
		'tool_schema', d.line -> '$.data.tool_schema', 'collective_limits', d.line -> '$.data.collective_limits'
	) AS authorisation,
	a.line AS action_line, lower(hex(a.hash)) AS action_hash,
	d.line AS decision_line, lower(hex(d.hash)) AS decision_hash
FROM counted_calls c
JOIN event_lines a ON a.seq = c.seq - 1
JOIN event_lines d ON d.seq = c.seq
