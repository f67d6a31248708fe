# Judges a call by what its agent session has done before.

- id: session.credential_then_egress
  description: A session may read credentials, and it may send data out. Once it has done the first, it may not do the second.
  families: [egress, command, browser]
  applies_when: tool.is_egress
  constraints:
    - id: no_egress_after_credential_read
      rule: session.secrets_read == 0
      on_fail: BLOCK
      reason: A credential file was read in this session, so nothing more may leave the machine. The user can take this step, or begin a new session.

- id: session.file_budget
  description: A session that spreads over more files than the mandate expects has probably lost its way.
  applies_when: mandate.limits.max_files_written != null and tool.writes_new_file
  constraints:
    - id: max_files_written
      rule: session.files_written + tool.new_files <= mandate.limits.max_files_written
      on_fail: ESCALATE
      reason: This session would have written more files than its mandate allows.
