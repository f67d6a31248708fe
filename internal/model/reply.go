package model

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A shorter key is a placeholder, such as a local server is given, and may well be a word of a reply.
const secretMinBytes = 12

// content takes the object out of a chat completion.
func (c *Client) content(body []byte) (*value.Value, error) {
	var completion struct {
		Choices []struct {
			FinishReason string `json:"finish_reason"`
			Message      struct {
				Content string `json:"content"`
				Refusal string `json:"refusal"`
			} `json:"message"`
		} `json:"choices"`
	}
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 {
		return nil, failf(Malformed, "the endpoint's reply is no chat completion: check --model-url, which often ends in /v1")
	}
	choice := completion.Choices[0]
	switch {
	case choice.FinishReason == "length":
		return nil, failf(Truncated, "the model's reply was cut short at its limit of tokens")
	case choice.FinishReason == "content_filter" || choice.Message.Refusal != "":
		return nil, failf(Refused, "the model declined to reply%s", c.words(choice.Message.Refusal))
	}
	reply, err := value.Parse([]byte(unfence(choice.Message.Content)), limit.ModelReplyMaxLevels)
	switch {
	case err != nil:
		return nil, failf(Malformed, "the model's reply is not JSON: %s", c.scrub(err.Error()))
	case !reply.Is(value.Object):
		return nil, failf(Malformed, "the model's reply is %s, not an object", reply.Kind)
	case len(c.settings.Key) >= secretMinBytes && bytes.Contains(reply.AppendJSON(nil), []byte(c.settings.Key)):
		return nil, failf(Refused, "the model's reply holds the endpoint's key, so it is not used")
	}
	return &reply, nil
}

// unfence drops the Markdown that a model puts around JSON when its endpoint ignores the schema.
func unfence(text string) string {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "```"); ok && strings.HasSuffix(inner, "```") {
		return strings.TrimPrefix(strings.TrimSuffix(inner, "```"), "json")
	}
	return text
}

func (c *Client) refusal(got *response, tries int) error {
	said := ""
	if body, err := value.Parse(got.body, limit.ModelReplyMaxLevels); err == nil {
		if message := cmp.Or(body.Get("error").Get("message"), body.Get("error"), body.Get("message")); message.Is(value.String) {
			said = c.words(message.Text)
		}
	}
	status := fmt.Sprintf("the model's endpoint answered %d", got.status)
	if tries > 1 {
		status += fmt.Sprintf(", at the last of %d tries", tries)
	}
	switch got.status {
	case http.StatusTooManyRequests:
		return failf(RateLimited, "%s%s; try again later", status, said)
	case http.StatusUnauthorized, http.StatusForbidden: // its words often quote a part of the key
		return failf(Refused, "%s: check WRIT_MODEL_KEY", status)
	case http.StatusNotFound:
		return failf(Refused, "%s%s; check --model-url and --model-name", status, said)
	}
	return failf(Refused, "%s%s", status, said)
}

// words quotes the endpoint, to follow a sentence.
func (c *Client) words(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(": %.300q", c.scrub(text))
}

func (c *Client) scrub(text string) string {
	if c.settings.Key == "" {
		return text
	}
	return strings.ReplaceAll(text, c.settings.Key, "[key]")
}
