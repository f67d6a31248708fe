package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/sheaf"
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

// Export hands each file of the evidence to keep, as it arrives. Only a nil result says that all did.
func (c *Client) Export(ctx context.Context, r workspace.ExportRequest, keep func(name string, content io.Reader) error) error {
	response, err := c.send(ctx, http.MethodGet, "export", r, nil, api.PartsType)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // without a boundary, no part is found
	parts := multipart.NewReader(bufio.NewReaderSize(response.Body, sheaf.BufferBytes), parameters["boundary"])
	for last := ""; err == nil; {
		var part *multipart.Part
		if part, err = parts.NextRawPart(); err == nil {
			last, err = part.FileName(), keep(part.FileName(), part)
		} else if errors.Is(err, io.EOF) && last == sheaf.Manifest {
			return nil
		}
	}
	if failure := response.Trailer.Get(api.FailureTrailer); failure != "" {
		return Decode([]byte(failure), nil)
	}
	return fmt.Errorf("the export did not arrive whole: %w", err)
}
