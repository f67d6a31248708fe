# Stops the accidents that are hardest to undo. It is no sandbox.

- id: baseline.recursive_delete
  description: Nothing that an agent is asked to do calls for wiping the machine or the home folder.
  constraints:
    - id: not_root_or_home
      rule: not tool.deletes_root_or_home
      on_fail: BLOCK
      reason: This would delete the root folder or the home folder, with all that is in it.

- id: baseline.download_into_shell
  description: Code from the network is saved, so that someone can read it, before it is run.
  constraints:
    - id: no_piped_download
      rule: not tool.runs_download
      on_fail: BLOCK
      reason: This runs a download that nobody has read. Save it to a file, and let the user look at it.

- id: baseline.own_gate
  description: An agent does not change the gate that stands before it.
  constraints:
    - id: no_change_to_writ
      rule: not tool.changes_writ
      on_fail: BLOCK
      reason: This would change Writ, its data or its hook. Only the user may do that.

- id: baseline.forced_push
  description: A forced push can destroy other people's commits, so a person agrees to each.
  constraints:
    - id: needs_approval
      rule: not tool.forces_push
      on_fail: ESCALATE
      reason: This push can overwrite history on the remote.

- id: baseline.credential_write
  description: A change to a credential file can lock its owner out or let a stranger in.
  constraints:
    - id: needs_approval
      rule: not tool.writes_secret
      on_fail: ESCALATE
      reason: This changes a credential file.
