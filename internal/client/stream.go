package client

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Import sends a file of past calls, and tells progress how the sealing goes.
func (c *Client) Import(ctx context.Context, r workspace.ImportRequest, file io.Reader, progress func(workspace.Progress), reply *workspace.Imported) ([]byte, error) {
	response, err := c.send(ctx, http.MethodPost, "import", r, file, api.StreamType)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	for lines := jsontext.NewDecoder(response.Body); ; {
		line, err := lines.ReadValue()
		if err != nil {
			return nil, fmt.Errorf("the import was cut off; import the same file again to finish it: %w", err)
		}
		var update api.Update
		if json.Unmarshal(line, &update) != nil || update.Progress == nil {
			return line, Decode(line, reply)
		}
		progress(*update.Progress)
	}
}

// Export writes the evidence as a zip archive.
func (c *Client) Export(ctx context.Context, archive io.Writer) error {
	response, err := c.send(ctx, http.MethodGet, "export", nil, nil, "application/zip")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(archive, response.Body); err != nil {
		return fmt.Errorf("receiving the export: %w", err)
	}
	if failure := response.Trailer.Get(api.FailureTrailer); failure != "" {
		return Decode([]byte(failure), nil)
	}
	return nil
}
