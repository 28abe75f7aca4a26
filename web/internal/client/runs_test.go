package client_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth-portal/berth/models/must"
	"github.com/berth-portal/berth/web/internal/app"
	"github.com/berth-portal/berth/web/internal/apptest"
)

const labs = `
sites:
  - {name: lab, driver: local, hosts: [{names: l1, cores: 2, memory: 2GiB}]}
  - {name: shed, driver: local, hosts: [{names: s1, cores: 2, memory: 2GiB}]}
communities: [{name: physics, members: [member@example.org], contracts: [{name: physics}]}]
applications:
  - name: count
    worker: {run: 'seq 3000; sleep 1; mkdir out; cat ./*.txt tables/deep/* >out/all; printf "\033[2Jthe end"'}
  - name: notepad
    together: true
    master:
      run: exec "$BERTH_PROGRAM" serve-echo
      ready: '[[ $(<"$BERTH_LOG") =~ port\ ([0-9]+) ]] && echo "port=${BASH_REMATCH[1]}"'
    links: [{name: notepad}]
`

func TestARunFromATerminal(t *testing.T) {
	t.Parallel()
	portal := apptest.Start(t, apptest.Options{Federation: labs, Settings: app.Settings{Demo: true}})
	d := &desk{t: t, folder: t.TempDir(), address: portal.Address}
	d.write("token.txt", portal.Token("member@example.org"))
	must.OK(t, os.MkdirAll(filepath.Join(d.folder, "tables/deep"), 0o700))
	d.write("-a 100%.txt", "a\n")
	d.write("b.txt", "b\n")
	d.write("tables/deep/c", "c\n")
	d.follow(`
$ berth login https://berth.example.org <token.txt
…
$ berth book -q --application count --instances 1 --start now --duration 5m --input missing.txt
…
berth: --input: stat missing.txt: no such file or directory
$ echo $?
2
$ berth book -q --application count --instances 1 --start now --duration 5m --input ./-a*.txt b.txt --input tables/ 2>/dev/null
1
$ berth logs 1 --follow >log && { seq 3000; printf '\033[2Jthe end'; } | cmp - log && berth logs 1 | cmp - log
$ berth fetch 1 results && cat results/out/all
Fetched 4 files into results.
a
b
c
$ echo mine >results/b.txt; berth fetch 1 results
berth: fetched 3 files, and left as they are 1 that differ here, such as "b.txt"; add --overwrite to replace those
$ echo $? && cat results/b.txt && ls -A results | wc -l
3
mine
4
$ berth fetch 1 results --overwrite && cat results/b.txt
Fetched 4 files into results.
b
$ berth book -q --application notepad --instances 1 --start now --duration 5m 2>/dev/null && berth wait 2 >/dev/null 2>&1 && berth open 2 --print
2
http://notepad-2-….localhost:…/.berth/open?ticket=…
$ berth cancel 2 >/dev/null; berth wait 2 --for done >/dev/null 2>&1; berth open 2
berth: booking 2 is over
$ echo $?
7
$ berth book -q --application count --instances 1 --start "tomorrow 09:00" --duration 5m --input b.txt 2>/dev/null; berth fetch 3 early
3
berth: booking 3 is confirmed, and its folder is not there: nothing has run yet, or it has been deleted
$ echo $?
3
`)
}
