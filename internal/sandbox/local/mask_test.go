//go:build unix

package local

import (
	"errors"
	"os"
	"strings"
	"testing"

	"suna/internal/sandbox"
	"suna/internal/testenv"
)

func TestWithoutKeys(t *testing.T) {
	for text, want := range map[string]string{
		"PORT=3000\nDB_PASSWORD=postgres\nDATABASE_URL=postgres://app:a1b2c3d4e5f6g7h8@localhost/app\n": "",
		"KEY_FILE=./certs/dev-2024/server.key\nTOKEN_URL=https://example.com/oauth2/token\n":            "",
		"NEXT_PUBLIC_MAPS_KEY=AIza0123456789abcdefghij0123456789\nSECRET_KEY=change-me-in-production\n": "",
		"registry=https://example.com/\n//example.com/:_authToken=${NPM_TOKEN}\n":                       "",
		"<!-- <password>proxypass</password> --><password>${env.PASSWORD}</password>":                   "",

		"\ufeffOPENAI=sk-proj-abcdefghijklmnop12\r\nPORT=1\r\n":                   "\ufeffOPENAI=sk-proj-000000000000000000\r\nPORT=1\r\n",
		"export api_token = 'a1b2c3d4e5f6g7h8' # mine":                            "export api_token = '0000000000000000' # mine",
		"# OLD_SECRET=a1b2c3d4/5f6g7h8+=":                                         "# OLD_SECRET=00000000000000000=",
		"URL=mysql://app:hunter2@db.example.com:3306/app":                         "URL=mysql://app:0000000@db.example.com:3306/app",
		"K=\"-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----\"":      "K=\"-----BEGIN PRIVATE KEY----------END PRIVATE KEY-----\"",
		"registry=https://example.com/\n//example.com/:_authToken=short\nfund=no": "registry=https://example.com/\n//example.com/:_authToken=\"\"\nfund=no",
		"npmScopes:\n  a:\n    npmAuthToken: \"abc\"\n":                           "npmScopes:\n  a:\n    npmAuthToken: \"\"\n",
		"<server><password>hunter2</password></server>":                           "<server><password></password></server>",
		"hf_abcdefghijklmnopqrstuvwxyz\n":                                         "\n",
	} {
		if want == "" {
			want = text
		}
		if got := withoutKeys(text); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}

const liveKey = "sk-live-abcdefghijklmnop12"

func TestAProjectsKeysAreWithheld(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.write(w.at(".gitconfig"), gitUser)
		for _, name := range []string{".env", "apps/web/.env.local", ".env.test"} {
			w.write(w.at("project/"+name), "PORT=1\nAPI_KEY="+liveKey+"\n")
		}
		w.write(w.at("project/.env.development"), "PORT=2\n")
		w.outside(`cd project; git init -q; printf '.env\n*.local\n' >.gitignore; git add .; git commit -qm first`)
		c := w.enter(sandbox.Access{})
		c.Prints(`git status --short; echo PORT=3 >.env.development; git stash -q; git stash pop -q; echo x >new; cat new`, "x\n")
		w.enter(sandbox.Access{Read: []string{w.at("project/.env")}}).works(`grep -q ` + liveKey + ` .env`)
		if level.Kind != landlock {
			c.fails(`grep -q `+liveKey+` .env apps/web/.env.local`, `echo >>.env`, `mv .env moved`, `ln .env linked`, `mv apps moved`)
		}
		if level.Kind == namespaces {
			c.Prints(`. ./.env; echo $PORT $API_KEY`, "1 sk-live-000000000000000000\n")
			w.write(w.at("project/.env"), "PORT=4\nAPI_KEY="+liveKey+"\n")
			c.Prints(`. ./.env; echo $PORT $API_KEY`, "4 sk-live-000000000000000000\n")
		}

		w.Config.Readable, w.box = []string{".env"}, nil
		w.enter(sandbox.Access{}).works(`grep -q ` + liveKey + ` .env`)
	})
}

func TestNpmKeepsItsSettingsButNotItsToken(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.write(w.at(".npmrc"), "registry=https://registry.example/\n//registry.example/:_authToken="+liveKey+"\n")
		c := w.enter(sandbox.Access{})
		const settings = `cat "${NPM_CONFIG_USERCONFIG:-$HOME/.npmrc}"`
		c.Prints(settings, "registry=https://registry.example/\n//registry.example/:_authToken=\"\"\n")
		c.fails(`grep -q ` + liveKey + ` ~/.npmrc`)
		w.enter(sandbox.Access{Unconfined: true}).works(settings + " | grep -q " + liveKey)
		if !testing.Short() && level.ABI != 4 {
			testenv.Need(t, "npm")
			if out, _ := c.Sh(`npm config get registry --update-notifier=false`); !strings.Contains(out, "registry.example") {
				t.Error(out)
			}
		}
	})
}

func TestReadableOpensOnlyWhatItNames(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.write(w.at(".ssh/known_hosts"), "")
		w.must(os.Symlink("../.ssh", w.at("project/.env")))
		w.must(os.Symlink("../docs", w.at("project/out")))
		w.Config.Readable, w.Config.Writable = []string{"~", "~/.netrc", "~/.ssh/known_hosts", "~/.suna/credentials.toml", ".env"}, []string{"out"}
		c := w.enter(sandbox.Access{})
		c.works(`cat ~/.netrc ~/.ssh/known_hosts`)
		c.fails(`cat ~/.ssh/id`, `cat ~/.suna/credentials.toml`, `echo >>~/.netrc`, `echo >>~/docs/note`)
	})
}

func TestGitLeavesAMaskedFileAlone(t *testing.T) {
	testenv.Need(t, "git")
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		w.write(w.at(".gitconfig"), "[core]\nexcludesFile = ~/ignored\n")
		w.write(w.at("ignored"), "*.swp")
		w.Env = append(w.Env, "GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_VALUE_0=Test", "GIT_CONFIG_KEY_1=user.email", "GIT_CONFIG_VALUE_1=test@example.com")
		const text = "API_KEY=" + liveKey + "\n"
		for _, name := range []string{".env", "[id]/.env.local", "lib/.env", "lib/.env.test"} {
			w.write(w.at("project/"+name), text)
		}
		w.outside(`cd project; git init -q; cd lib; git init -q; git add .env.test; git commit -qm first`)
		c := w.enter(sandbox.Access{})
		c.Prints(`set -e; git -C lib status --short; touch a a.swp; git add -A 2>/dev/null; git commit -qm first; git ls-files
			touch b; git stash -qu 2>/dev/null; git stash pop -q >/dev/null; git clean -fdq; git status --short`, "a\nlib\n")
		w.outside(`cd project; git reset -q --hard`)
		c.Holds("a", "")
		if got := w.read(w.at("project/.env")) + w.read(w.at("project/[id]/.env.local")); got != text+text {
			t.Errorf("the files hold %q", got)
		}
	})
}

func TestZerosNeverReplaceAKey(t *testing.T) {
	confinedTiers(t, func(t *testing.T, level tier) {
		w := newWorld(t, level, "project").furnish()
		const keys = "API_KEY=" + liveKey + "\r\nPEM=\"-----BEGIN PRIVATE KEY-----\nMIIE\n-----END PRIVATE KEY-----\"\n"
		env := w.at("project/.env")
		for _, granted := range []sandbox.Access{{Write: []string{env}}, {Unconfined: true}} {
			w.write(env, "PORT=1\n"+keys)
			w.write(w.at("project/copy"), withoutKeys("PORT=2\n"+keys))
			c := w.enter(granted)
			if out, _ := c.Sh(`mv copy .env`); !strings.Contains(out, "put the real ones back") {
				t.Errorf("it was told %q", out)
			}
			if err := c.WriteFile(env, strings.NewReader(withoutKeys(keys)), 0o600); !errors.Is(err, errZeros) {
				t.Errorf("writing zeros: %v", err)
			}
			c.Holds(".env", "PORT=2\n"+keys)
			c.Put(".env", keys)
			c.Holds(".env", keys)
			c.Prints(`echo API_KEY=sk-live-another0123456789 >.env`, "")
			c.Holds(".env", "API_KEY=sk-live-another0123456789\n")
		}
	})
}
