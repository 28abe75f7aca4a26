package sbatch

import (
	"cmp"
	"regexp"
	"strings"
)

// word is one of a line's. Quotation marks keep spaces in it.
var word = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)

var quoted = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)

// scan keeps the last of each option, as sbatch does.
func (r *reading) scan(script string) {
	number, begun := 0, false
	for line := range strings.Lines(script) {
		number++
		rest, isDirective := strings.CutPrefix(line, "#SBATCH")
		switch trimmed := strings.TrimSpace(line); {
		case isDirective && begun:
			r.ignore(option{line: number, text: strings.TrimSpace(rest)}, "it comes after the first command, where Slurm ignores it too")
		case isDirective:
			for _, o := range optionsOf(rest) {
				o.line = number
				r.options[o.name] = o
			}
		case trimmed != "" && trimmed[0] != '#':
			begun = true
		}
	}
}

func optionsOf(line string) (options []option) {
	for _, text := range word.FindAllString(line, -1) {
		plain := quoted.ReplaceAllString(text, "$1$2")
		switch last := len(options) - 1; {
		case text[0] == '#':
			return options
		case strings.HasPrefix(text, "--"):
			name, value, _ := strings.Cut(plain[2:], "=")
			options = append(options, option{name: longName(name), value: value, text: text})
		case text[0] == '-' && len(plain) > 1:
			options = append(options, option{name: longName(plain[1:2]), value: plain[2:], text: text})
		case last >= 0 && options[last].value == "":
			options[last].value, options[last].text = plain, options[last].text+" "+text
		default:
			options = append(options, option{name: text, text: text})
		}
	}
	return options
}

func longName(name string) string {
	return cmp.Or(map[string]string{
		"A": "account", "a": "array", "b": "begin", "c": "cpus-per-task", "D": "chdir", "d": "dependency", "e": "error", "G": "gpus", "J": "job-name",
		"L": "licenses", "N": "nodes", "n": "ntasks", "o": "output", "p": "partition", "q": "qos", "t": "time",
		"tasks-per-node": "ntasks-per-node", "workdir": "chdir",
	}[name], name)
}
