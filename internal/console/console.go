// Package console is the door for browsers. Each page names an operation of the API, admits the roles
// that it does, and calls the same use cases. The pages are whole without their script, which adds
// validation as one types, progress and live updates.
package console

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Root begins the path of every page.
const Root = "/console/"

// A Host holds workspaces.
type Host interface {
	Open(ctx context.Context, name string) (*workspace.Workspace, error)
	DraftingModel() *model.Client // nil for none
}

type console struct {
	host   Host
	logger *slog.Logger
}

// Before serves the console, and leaves every other path to next.
func Before(next http.Handler, host Host, logger *slog.Logger) http.Handler {
	pages := sync.OnceValue((&console{host, logger}).router)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, Root):
			pages().ServeHTTP(w, r)
		case r.Method == http.MethodGet && (path == "/" || path == Root[:len(Root)-1]):
			http.Redirect(w, r, Root, http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (c *console) router() http.Handler {
	mux := http.NewServeMux()
	for _, r := range routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		mux.HandleFunc(strings.TrimSpace(method+" "+Root+path), func(w http.ResponseWriter, request *http.Request) { c.serve(&r, w, request) })
	}
	mux.HandleFunc("GET "+Root+"static/{version}/{name}", serveStatic)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if isCrossSite(r) {
			http.Error(w, "The console takes no request from another site.", http.StatusForbidden)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

var sameOrigin http.CrossOriginProtection

// isCrossSite lets another site link to a page, as a notice in a chat does, and nothing else.
func isCrossSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return sameOrigin.Check(r) != nil || (site == "cross-site" || site == "same-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}

func (c *console) serve(r *route, w http.ResponseWriter, request *http.Request) {
	v := &visit{Request: request, console: c, w: w, ctx: request.Context(), status: http.StatusOK}
	started, err := time.Now(), v.enter(r)
	if err == nil {
		err = r.handle(v)
	}
	if err != nil {
		v.fail(err)
	}

	level := slog.LevelInfo
	switch {
	case errors.Is(err, context.Canceled), v.status < http.StatusBadRequest && (request.Method != http.MethodPost || r.operation == "validate"):
		level = slog.LevelDebug
	case v.status >= http.StatusBadRequest:
		level = slog.LevelWarn
	}
	attrs := []any{"route", request.Pattern, "status", v.status, "duration_ms", time.Since(started).Milliseconds(), "remote", request.RemoteAddr}
	if v.caller != nil {
		attrs = append(attrs, "workspace", v.workspace.Name, "by", v.caller.By)
	}
	if errors.Is(err, context.Canceled) {
		attrs = append(attrs, "cancelled", true)
	} else if err != nil && v.status >= http.StatusInternalServerError { // any other message may quote what the caller sent
		attrs = append(attrs, "error", err.Error())
	}
	c.logger.Log(v.ctx, level, "request", attrs...)
}

// enter reads a form only from someone who may send it.
func (v *visit) enter(r *route) error {
	most := int64(limit.SignInMaxBytes)
	if r.operation != anyone {
		if err := v.authenticate(); err != nil {
			return err
		}
		if err := api.Permit(v.caller.Role, r.operation); err != nil {
			return err
		}
		most = limit.FormMaxBytes
		v.followProgress()
	}
	v.Body = http.MaxBytesReader(v.w, v.Body, most)
	err := v.ParseForm()
	if errors.As(err, new(*http.MaxBytesError)) {
		return fault.TooLarge.Errorf("this form is larger than the limit of %d bytes", most)
	} else if err != nil {
		return fault.Malformed.Errorf("the form or the address cannot be read: %w", err)
	}
	return nil
}
