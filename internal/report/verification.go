package report

import "encoding/base64"

func (p *page) verification() {
	p.section("verify", "How to verify")
	p.line(`<p>Anyone can edit a page, so rely on this one only after these steps.</p>
<ol>
<li>Get the log’s public key from whoever runs Writ, <b>and never from this folder</b>: a forger would put a key of their own here.</li>
<li>With a copy of Writ that you trust, run this on the folder that holds this page. It needs no network.<pre>writ verify FOLDER --key KEY</pre></li>
</ol>
<div class="pair">
<div><h3>If it passes, you know that</h3>
<ul>
<li>The holder of that key signed these events, and none has been changed, added or reordered since.</li>
<li>No event that this log holds for the period is missing.</li>
<li>This page{} exactly what those events give.</li>
</ul></div>
<div><h3>It does not show that</h3>
<ul>
<li>Agents asked Writ before every action, or obeyed its answers.</li>
<li>The policies were the right ones, the clock was true, or a key was used by the person whom it names.</li>
<li>The key’s holder has signed no other log. A checkpoint that you kept earlier can test that.</li>{}
</ul></div>
</div>`, either(p.CSV || p.OCSF, ", with "+join(" and ", when(p.CSV, "<code>decisions.csv</code>"), when(p.OCSF, "<code>ocsf.jsonl</code>"))+", is", " is"),
		when(p.First > 0, "\n<li>Anything else did or did not happen before the period. Of that time, the folder proves only the events that it cites.</li>"))

	var keys []html
	for _, key := range p.Keys {
		keys = append(keys, h("<code>{}</code>", key))
	}
	arguments := either(p.AgentID == "", "The folder holds the arguments of calls.", h("The folder holds those of the agent {} only.", p.AgentID))
	p.line("<h3>What this folder says of itself</h3>\n{}", facts(
		fact("Log", h("<code>{}</code>", p.Origin)),
		fact("Events", h("Numbers {} to {}, of {} in the log.{}", p.First, p.Last, p.Size, when(p.AgentID != "", " They include the sealed lines of all agents."))),
		fact("Checkpoint root", h("<code>{}</code>", html(base64.StdEncoding.EncodeToString(p.Root[:])))),
		fact(either(len(keys) > 1, "Keys, first to last", "Key"), join("<br>", keys...)+when(len(keys) > 0, small("For comparison only. Do not verify with a key from this page."))),
		fact("Arguments", either(p.Payloads, arguments+" This page shows none.", "Left out. The events verify without them.")),
	))
}
