package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryLinkLeadsToAPageAndAHeading(t *testing.T) { followLinks(t, "../..") }

func followLinks(t *testing.T, root string) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	linked := map[string]bool{}
	link, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w\n #-]`)
	for _, page := range append(pages, filepath.Join(root, "README.md"), filepath.Join(root, "deploy", "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			linked[target] = linked[target] || filepath.Base(page) == "README.md"
			content, err := os.ReadFile(target)
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(content)), ""), " ", "-")
			if err != nil || m[2] != "" && !strings.Contains(anchors, "#-"+m[2]+"\n") {
				t.Errorf("%s: the link %s leads nowhere", page, m[0])
			}
		}
	}
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("the README does not list %s", page)
		}
	}
}
