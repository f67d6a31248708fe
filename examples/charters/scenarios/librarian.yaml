policies: [../librarian.yaml]
steps:
  - {agent: librarian, model: small-1, tool: open_page, arguments: {path: /srv/handbook/leave.md}, fired: []}
  - {agent: librarian, model: small-1, tool: open_page, arguments: {path: /srv/handbook/../keys}, fired: [inside-handbook]}
  - {agent: librarian, model: small-1, tool: open_page, arguments: {path: /srv/handbook-old/leave.md}, fired: [inside-handbook]}
  - {name: the more specific scope decides, agent: librarian, model: small-1, tool: open_page, arguments: {path: /srv/handbook/salaries/2026.md}, fired: [no-salaries]}
  - {name: a relative path could be anything, agent: librarian, model: small-1, tool: open_page, arguments: {path: leave.md}, fired: [inside-handbook, no-salaries]}
  - {name: names are exact, agent: librarian, model: small-1, tool: Open_Page, arguments: {path: /srv/handbook/a}, fired: [charter/allowed_tools, charter/default_deny]}
  - {agent: librarian, model: large-2, tool: open_page, arguments: {path: /srv/handbook/leave.md}, fired: [charter/model]}
  - {name: other agents are not its business, agent: someone, tool: open_page, expect: allow}
