package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) certificatesCommand() *cobra.Command {
	var request workspace.MintRequest
	mint := command("mint [TASK]", "Certify a task whose evidence is complete, or say what it lacks", func(args []string) error {
		if (len(args) == 0) == (request.TaskID == "") {
			return usagef("name the task once: as TASK, or with --task")
		}
		request.TaskID = cmp.Or(append(args, request.TaskID)...)
		return post(a, "certificates", request, func(m *workspace.Minted) {
			if m.Minted {
				a.out.say("%s %s for the task %s, with %s%s.", green("Minted"), bold(m.CertificateID), m.TaskID, phrase.Count(m.Calls, "call"), degraded(m.Degraded))
			} else {
				a.out.say("The task %s has the certificate %s already, and nothing has been added since.", m.TaskID, bold(m.CertificateID))
			}
		})
	})
	mint.Flags().StringVar(&request.TaskID, "task", "", "the task's `id`")
	mint.Flags().StringVar(&request.CharterID, "charter", "", "the charter's `id`, if several have such a task")
	mint.Flags().StringVar(&request.Reason, "reason", "", "why to mint although a soft constraint has failed; it is sealed")
	show := command("show ID", "Show a certificate; with --json, one that verifies offline", func(args []string) error {
		return get(a, "certificates/"+client.Segment(args[0]), nil, a.showCertificate)
	})
	return parent("certificates", "Certify the tasks that were done under a charter", mint, show)
}

func degraded(is bool) styled {
	if is {
		return yellow(", degraded by break-glass")
	}
	return style("")
}

func (a *app) showCertificate(c *vault.Certificate) {
	t := newTable()
	t.add(dim("Certificate"), c.CertificateID)
	t.add(dim("Sealed"), style(c.CreatedAt).text+" by "+c.By)
	t.add(dim("Task"), c.TaskID)
	t.add(dim("Charter"), fmt.Sprintf("%s, release %s, %s", c.CharterID, c.PolicyRelease, c.CharterHash))
	if c.Degraded {
		t.add(dim("Standing"), yellow("degraded"))
	} else {
		t.add(dim("Standing"), green("its evidence is complete"))
	}
	for _, g := range c.Grants {
		t.add(dim("Break-glass"), fmt.Sprintf("%s for %s, opened by %s: %s", g.GrantID, g.AgentID, g.Approver, g.Reason))
	}
	for _, item := range c.Gates {
		t.add(dim("Check"), phrase.Item(item))
	}
	if c.Justification != "" {
		t.add(dim("Justified"), c.Justification)
	}
	a.out.table(t)
	a.out.say("")
	calls, notes := newTable("DECISION", "ROLE", "ACTOR", "ACTION", "OUTCOME", "EVIDENCE", "REMARKS"), []string(nil)
	for _, call := range c.Calls {
		var remarks []string
		for _, remark := range [][2]string{{"failed ", strings.Join(call.Failed, " and ")}, {"approved by ", call.ApprovedBy}, {"under break-glass ", call.BreakGlass}, {"judged by the version ", call.CharterHash}} {
			if remark[1] != "" {
				remarks = append(remarks, remark[0]+remark[1])
			}
		}
		if call.HandedOver {
			remarks = append(remarks, "left to its caller's user")
		}
		calls.add(call.Decision.ID, call.Role, call.Actor, call.ActionType, call.Status, strings.Join(call.Evidence, ", "), strings.Join(remarks, "; "))
		if call.Boundary {
			notes = []string{"An adapter was governed only at its boundary. Nothing is claimed about the tools inside it."}
		}
	}
	a.out.table(calls)
	a.out.notes(notes)
}
