// morph makes an element look like another and keeps the nodes that it can, and so the focus, the
// caret and what the reader has opened. Children are matched by id, or else by their order.
export function morph(node, model) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  const value = model.value;
  for (const { name } of [...node.attributes]) {
    if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  if (!model.hasAttribute("data-stale")) morphChildren(node, model); // text that goes while one types would shift the page
  if (node.matches("[type=checkbox]")) {
    node.checked = model.checked;
  } else if (node.matches("select") || (node.matches("input, textarea") && node !== document.activeElement)) {
    node.value = value;
  }
}

const key = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;

function morphChildren(parent, model) {
  const spare = Map.groupBy(parent.childNodes, key);
  const pairs = [...model.childNodes].map((wanted) => [spare.get(key(wanted))?.shift(), wanted]);
  for (const nodes of spare.values()) nodes.forEach((node) => node.remove());

  // From here on, nodes are only inserted around the one with the focus: moving it would blur it.
  let next = parent.firstChild;
  for (const [kept, wanted] of pairs) {
    if (kept?.contains(document.activeElement)) next = kept;
    if (kept && kept === next) next = next.nextSibling;
    else parent.insertBefore(kept ?? wanted, next);
    if (kept) morph(kept, wanted);
    else if (wanted.matches?.("tr[id], article[id], li[id]")) wanted.classList.add("fresh");
  }
}
