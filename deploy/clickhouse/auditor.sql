-- A role that reads Writ's public views and writes nothing. Run this as an administrator, with
-- Writ's database as the current one. It may run again, and before the views exist.
CREATE ROLE IF NOT EXISTS writ_auditor;

GRANT SELECT ON events TO writ_auditor;
GRANT SELECT ON decisions TO writ_auditor;
GRANT SELECT ON findings TO writ_auditor;
GRANT SELECT ON receipts TO writ_auditor;
GRANT SELECT ON outcomes TO writ_auditor;

-- A view runs with its reader's rights, so the role also needs what the views are built on.
-- These are not for queries: they can hold repeated and unfinished rows, and their columns change.
GRANT SELECT ON counted_calls TO writ_auditor;
GRANT SELECT ON watermarks TO writ_auditor;
GRANT SELECT ON call_rows TO writ_auditor;
GRANT SELECT ON event_rows TO writ_auditor;
GRANT SELECT ON import_rows TO writ_auditor;
GRANT SELECT ON watermark_rows TO writ_auditor;
