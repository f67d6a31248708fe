package node

import "github.com/writ-ledger/writ/internal/model"

// DraftingModel returns the node's model, or nil.
func (n *Node) DraftingModel() *model.Client { return n.Model }
