- id: change.size
  description: A change is small enough to be read in one sitting.
  constraints:
    - {id: lines, rule: args.lines <= 400, on_fail: BLOCK, reason: The change is too large to go in unseen.}
- id: change.succeeded
  description: The tool did what it was asked.
  constraints:
    - {id: ok, rule: outcome.status == 'ok', on_fail: BLOCK, reason: The step did not succeed.}
