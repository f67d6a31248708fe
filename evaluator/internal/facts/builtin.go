package facts

import "strings"

// BuiltIn returns the families of a well-known tool, by its folded name.
func BuiltIn(name string) Families {
	switch name {
	case "read", "glob", "grep", "ls", "notebookread", "lsp",
		"read_file", "list_dir", "grep_files", "view_image":
		return Read
	case "write", "edit", "multiedit", "notebookedit", "apply_patch":
		return Write
	case "bash", "powershell", "monitor", "repl",
		"shell", "shell_command", "local_shell", "container.exec", "exec_command", "unified_exec", "write_stdin", "js_repl":
		return Command
	case "webfetch", "websearch", "artifact", "remotetrigger",
		"web_search", "web_search_preview", "web_fetch", "web.run", "image_generation":
		return Egress
	case "task", "agent", "sendmessage", "listagents", "teamcreate", "teamdelete", "workflow",
		"spawn_agent", "spawn_agents_on_csv", "send_input", "send_message", "followup_task", "wait_agent",
		"resume_agent", "interrupt_agent", "close_agent", "list_agents", "report_agent_job_result":
		return Delegate
	case "todowrite", "todoread", "taskcreate", "taskget", "tasklist", "taskupdate", "taskoutput", "taskstop",
		"bashoutput", "bashoutputtool", "agentoutputtool", "killshell", "killbash", "enterplanmode", "exitplanmode", "exit_plan_mode",
		"enterworktree", "exitworktree", "askuserquestion", "skill", "slashcommand", "toolsearch", "mcpsearch",
		"croncreate", "crondelete", "cronlist", "schedulewakeup", "sleep", "structuredoutput",
		"sendusermessage", "senduserfile", "pushnotification",
		"listmcpresourcestool", "readmcpresourcetool", "waitformcpservers",
		"update_plan", "request_user_input", "request_permissions", "tool_search", "tool_suggest", "search_tool_bm25",
		"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource", "list_available_plugins_to_install",
		"create_goal", "get_goal", "update_goal", "get_memory", "get_context_remaining", "js_repl_reset", "wait":
		return Other
	}
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		switch server, _, _ := strings.Cut(rest, "__"); server {
		case "playwright", "plugin_playwright_playwright", "puppeteer", "chrome-devtools", "chrome_devtools",
			"claude-in-chrome", "claude_in_chrome", "browsermcp", "browserbase":
			return Browser
		}
	}
	return 0
}
