package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/servetest"
)

const largeRefund = `{"agent":"support","session":"s1","tool":"refund","arguments":{"order":"A-1","amount":900,"currency":"USD"}}`

func refunds(t *testing.T, env ...string) *servetest.Server {
	t.Parallel()
	s := servetest.Start(t, env...)
	s.Govern(examples+"refunds", "refunds.yaml")
	return s
}

func TestSigningInGivesACookieThatIsNotTheKey(t *testing.T) {
	s := refunds(t)
	r, key := stranger(t, s), strings.TrimSpace(s.Run("", "keys", "create", "--role", "auditor"))
	form := r.open("decisions?agent=support").shows("Sign in")
	form.press("Sign in", "API key", s.Key).faults("API key", "agent's key")
	for _, wrong := range []string{"", "hello", key + "x", "writ_elsewhere_" + key[len(key)-26:]} {
		if p := form.press("Sign in", "API key", wrong).faults("API key", "not known"); wrong != "" && strings.Contains(p.body, wrong) {
			t.Errorf("the page gives back the key %q", wrong)
		}
	}

	p := form.press("Sign in", "API key", " "+key+"\n").shows("No decision matches")
	cookie := p.Request.Response.Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Path != "/console/" || cookie.Secure || strings.Contains(cookie.Value, key) {
		t.Errorf("the cookie is %v", cookie)
	}
	for header, value := range map[string]string{"X-Api-Key": cookie.Value, "Cookie": "writ=" + cookie.Value} {
		if p := stranger(t, s).send(http.MethodGet, "/v1/enforce/policies", nil, header, value); p.StatusCode != http.StatusUnauthorized {
			t.Errorf("the API answers the pass in %s with %s", header, p.Status)
		}
	}
	behindTLS := stranger(t, s).send(http.MethodPost, "/console/sign-in", url.Values{"key": {key}}, "Origin", "https://writ.example", "Sec-Fetch-Site", "same-origin")
	first := behindTLS.Request.Response
	for first.Request.Response != nil {
		first = first.Request.Response
	}
	if !first.Cookies()[0].Secure {
		t.Error("behind TLS, the cookie is not Secure")
	}

	holder := func(pass string) *page {
		return stranger(t, s).send(http.MethodGet, "/console/keys", nil, "Cookie", "writ="+pass)
	}
	holder(cookie.Value).shows("All keys")
	holder(strings.Replace(cookie.Value, ".1", ".2", 1)).lacks("All keys")
	p.press("Sign out").shows("Sign in")
	holder(cookie.Value).lacks("All keys")
}

func TestSigningInLeadsOnlyToTheConsole(t *testing.T) {
	s := refunds(t)
	r := signedIn(t, s, "admin", "ann")
	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for _, next := range []string{"//elsewhere.invalid/console/", "https://elsewhere.invalid/", "/console/../healthz", `/console/..\..\x`, "/console/../../elsewhere.invalid"} {
		if to := r.send(http.MethodPost, "/console/sign-in", url.Values{"key": {r.key}, "next": {next}}).Header.Get("Location"); to != "/console/" {
			t.Errorf("%s leads to %q", next, to)
		}
	}
}

func TestASignInEndsWithItsKey(t *testing.T) {
	s := refunds(t)
	bo, ann := signedIn(t, s, "approver", "bo"), signedIn(t, s, "admin", "ann")
	waiting := bo.open("escalations/" + ann.decide(largeRefund)["escalation_id"].(string))
	ann.open("keys").press("Revoke bo").shows("The key is revoked")
	waiting.press("Approve", "Your reason", "Fine.").shows("Sign in").lacks("Sign out")
	ann.open("escalations").shows("support wants refund")
}

func TestRequestsFromOtherSitesAreRefused(t *testing.T) {
	r := signedIn(t, refunds(t), "admin", "ann")
	for _, headers := range [][]string{{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://elsewhere.invalid"}, {"Origin", "null"}} {
		for _, path := range []string{"policy/pause?id=refunds", "sign-in", "sign-out"} {
			if p := r.send(http.MethodPost, "/console/"+path, url.Values{"key": {r.key}}, headers...); p.StatusCode != http.StatusForbidden {
				t.Errorf("%s with %s gives %s", path, headers, p.Status)
			}
		}
	}
	r.open("policy/pause?id=refunds").shows("no such page")
	r.send(http.MethodGet, "/console/charter", nil, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script").shows("no request from another site")
	linked := r.send(http.MethodGet, "/console/charter", nil, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").shows("Active").lacks("Paused")
	if policy := linked.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'; script-src 'self';") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestEachRoleIsOfferedOnlyWhatItMayOpen(t *testing.T) {
	s := refunds(t)
	id := stranger(t, s).decide(largeRefund)["escalation_id"].(string)
	writes := []string{"policy/pause?id=refunds", "policy/resume?id=refunds", "policy/retire?id=refunds", "proposal/withdraw", "ratify", "tools/register", "agents", "keys", "keys/x/revoke"}
	for role, want := range map[string]struct {
		pages   int
		refused []string
	}{
		"approver": {3, append([]string{"build", "backtest?policy=refunds", "exports", "exports/verify", "ask/call", "wizard/suggest"}, writes...)},
		"auditor":  {25, append([]string{"escalations/" + id}, writes...)},
		"admin":    {25, nil},
	} {
		r, pages := signedIn(t, s, role, role), 0
		if r.crawl(func(*page) { pages++ }); pages < want.pages {
			t.Errorf("an %s finds only %d pages", role, pages)
		}
		for _, path := range want.refused {
			r.send(http.MethodPost, "/console/"+path, nil).shows("this one has the role " + role)
		}
	}
	signedIn(t, s, "approver", "bo").open("decisions").shows("This needs a key with the role")
}

func TestAFormPastItsLimitIsRefused(t *testing.T) {
	r := signedIn(t, refunds(t), "admin", "ann")
	for path, size := range map[string]int{"sign-in": limit.SignInMaxBytes, "build": limit.FormMaxBytes} {
		if p := r.send(http.MethodPost, "/console/"+path, url.Values{"id": {strings.Repeat("x", size)}}); p.StatusCode != http.StatusRequestEntityTooLarge {
			t.Errorf("%s gives %s", path, p.Status)
		}
	}
}
