package charter

import "testing"

func TestADenyLooksAtEachPathBesideTheResource(t *testing.T) {
	for arguments, want := range map[string]bool{
		`{}`:                                 false,
		`{"path":"a"}`:                       false,
		`{"path":"/w/a","file_path":"/w/b"}`: false,
		`{"path":"./w/a"}`:                   false,
		`{"path":"keys/a"}`:                  true,
		`{"path":"../a"}`:                    true,
		`{"path":"~/a"}`:                     true,
		`{"path":"/w/keys/a"}`:               true,
		`{"path":"/w/a","file_path":"/w/keys/a"}`: true,
		`{"path":"a","file_path":"/w/keys/a"}`:    true,
		`{"Path":"/w/keys/a"}`:                    true,
		`{"path":["/w/keys/a"]}`:                  true,
		`{"path":"/w/keys/a\u0000"}`:              true,
	} {
		r := resourceOf(treeOf(`{"resource":"/w/a","metadata":{"arguments":` + arguments + `}}`))
		if got := r.mayBe("/w/keys/"); got != want {
			t.Errorf("%s: denied is %v, want %v", arguments, got, want)
		}
	}
}

func TestOnlyARelativePathIsTakenFromTheWorkingFolder(t *testing.T) {
	for name, want := range map[string]bool{`a/b`: true, `a:b`: true, `file:///etc/passwd`: false, `file:/etc`: false, `C:/x`: false, `c:\\x`: false, `\\\\host`: false, `~/x`: false} {
		if r := resourceOf(treeOf(`{"metadata":{"cwd":"/w","arguments":{"path":"` + name + `"}}}`)); r.is("/w/") != want || r.vague == want {
			t.Errorf("%s is taken for %+v", name, r)
		}
	}
}
