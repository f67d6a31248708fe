id: developer
description: Guards coding agents with the two built-in packs.
agents: [claude, codex]
unknown_tool: ESCALATE
limits:
  max_files_written: 40
tools:
  mcp__github__*: [egress]
packs: [baseline, session]
