-- The tables are private. The views below them are public, and keep their columns for good.
--
-- Every table syncs a part before its insert returns, and a merged part before its sources go.
-- Otherwise a crash of the machine could keep a watermark and lose rows below it.

CREATE TABLE IF NOT EXISTS schema_versions (version Int64)
ENGINE = ReplacingMergeTree ORDER BY version
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS watermark_rows (workspace String, generation UInt64, size Int64, head String)
ENGINE = ReplacingMergeTree(size) ORDER BY (workspace, generation)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 30;

CREATE TABLE IF NOT EXISTS event_rows (
	workspace  LowCardinality(String),
	generation UInt64,
	seq        Int64 CODEC(Delta, LZ4),
	id         String,
	time       String,
	type       LowCardinality(String),
	hash       FixedString(32) CODEC(NONE),
	line       String CODEC(ZSTD(1)),
	INDEX by_id id TYPE bloom_filter(0.001) GRANULARITY 1,
	INDEX by_time time TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree PARTITION BY substring(time, 1, 7) ORDER BY (workspace, generation, seq)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- The order is a backtest's. A call carries its two lines, so that a receipt needs no join.
CREATE TABLE IF NOT EXISTS call_rows (
	workspace     LowCardinality(String),
	generation    UInt64,
	micros        Int64 CODEC(Delta, LZ4), -- the time, as a number
	seq           Int64 CODEC(Delta, LZ4), -- of the decision
	time          String,
	year          Int16,
	decision_id   String,
	agent_id      String,
	session_id    String,
	request_id    String,
	action_type   String,
	action_key    LowCardinality(String), -- folded, as rules match it
	verdict       UInt8,                  -- 0 block, 1 escalate, 2 allow
	standing      UInt8,                  -- the verdict that its findings, or its import, give
	went_ahead    UInt8,
	import        LowCardinality(String),
	findings      String,
	policy_ids    Array(LowCardinality(String)),
	annex         String,
	shadow_ids    Array(LowCardinality(String)),
	payload       String,
	bytes         Int64 CODEC(T64, LZ4), -- of the payload, the findings and the annex
	readable      UInt8,                 -- the payload can be parsed
	arguments     String CODEC(ZSTD(1)), -- ClickHouse's JSON functions would rewrite the numbers
	action_line   String CODEC(ZSTD(1)),
	decision_line String CODEC(ZSTD(1)),
	INDEX by_id decision_id TYPE bloom_filter(0.001) GRANULARITY 1,
	INDEX by_agent agent_id TYPE bloom_filter(0.01) GRANULARITY 1,
	INDEX by_session session_id TYPE bloom_filter(0.01) GRANULARITY 1,
	INDEX by_seq seq TYPE minmax GRANULARITY 1,
	INDEX by_time time TYPE minmax GRANULARITY 1
)
ENGINE = ReplacingMergeTree PARTITION BY substring(time, 1, 7) ORDER BY (workspace, generation, micros, seq)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS case_rows (workspace LowCardinality(String), generation UInt64, micros Int64, seq Int64, agent_id String, session_id String, payload String)
ENGINE = ReplacingMergeTree ORDER BY (workspace, generation, micros, seq)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS import_rows (workspace String, generation UInt64, hash String, seq Int64)
ENGINE = ReplacingMergeTree ORDER BY (workspace, generation, hash, seq)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS node_rows (workspace LowCardinality(String), generation UInt64, level Int64, position Int64, hash FixedString(32) CODEC(NONE))
ENGINE = ReplacingMergeTree ORDER BY (workspace, generation, level, position)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE VIEW IF NOT EXISTS watermarks AS
SELECT workspace AS marked_workspace, max(generation) AS marked_generation, argMax(size, (generation, size)) AS marked_size
FROM watermark_rows GROUP BY workspace;

CREATE VIEW IF NOT EXISTS counted_calls AS
SELECT c.* FROM call_rows AS c FINAL
JOIN watermarks ON workspace = marked_workspace AND generation = marked_generation
WHERE seq < marked_size AND (import = '' OR (workspace, generation, import) IN (
	SELECT workspace, generation, hash FROM import_rows
	JOIN watermarks ON workspace = marked_workspace AND generation = marked_generation
	WHERE seq < marked_size));

CREATE VIEW IF NOT EXISTS events AS
SELECT e.workspace AS workspace, seq, id, time, type, lower(hex(e.hash)) AS hash, line FROM event_rows AS e FINAL
JOIN watermarks ON e.workspace = marked_workspace AND generation = marked_generation
WHERE seq < marked_size;

CREATE VIEW IF NOT EXISTS decisions AS
SELECT workspace, seq, decision_id, time, agent_id, session_id, request_id, action_type,
	['block', 'escalate', 'allow'][verdict + 1] AS decision, went_ahead, CAST(notEmpty(import) AS UInt8) AS imported, arguments,
	JSONExtractString(annex, 'escalation_id') AS escalation_id, JSONExtractString(annex, 'approval', 'escalation_id') AS approval_id
FROM counted_calls;

CREATE VIEW IF NOT EXISTS findings AS
SELECT workspace, seq, decision_id, f.1 AS policy_id, f.2 AS rule_id, f.3 AS decision, f.4 AS reason, CAST(place > length(policy_ids) AS UInt8) AS shadow
FROM counted_calls
ARRAY JOIN arrayConcat(
	JSONExtract(findings, 'Array(Tuple(policy_id String, rule_id String, decision String, reason String))'),
	JSONExtract(annex, 'shadow_findings', 'Array(Tuple(policy_id String, rule_id String, decision String, reason String))')
) AS f, range(1, length(policy_ids) + length(shadow_ids) + 1) AS place;

CREATE VIEW IF NOT EXISTS outcomes AS
SELECT workspace, seq, time, JSONExtractString(line, 'data', 'decision_id') AS decision_id, JSONExtractString(line, 'data', 'status') AS status,
	JSONExtract(line, 'data', 'duration_ms', 'Nullable(Int64)') AS duration_ms, JSONExtractString(line, 'data', 'result_hash') AS result_hash
FROM events WHERE type = 'outcome.recorded';

-- In a decision's line, the authorisation's four members stand together. A quote inside a text is
-- escaped, and no limit's state holds a list, so neither end can be mistaken.
CREATE VIEW IF NOT EXISTS receipts AS
SELECT workspace, seq, decision_id,
	concat('{', extract(decision_line, ',("policy_set":.*"collective_limits":\\[(?:[^\\]"]|"(?:[^"\\\\]|\\\\.)*")*\\])'), '}') AS authorisation,
	action_line, lower(hex(SHA256(concat(char(0), action_line)))) AS action_hash,
	decision_line, lower(hex(SHA256(concat(char(0), decision_line)))) AS decision_hash
FROM counted_calls;
