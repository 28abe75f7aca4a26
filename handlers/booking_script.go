package handlers

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/formats/sbatch"
	"github.com/berth-portal/berth/views"
)

// fillFromScript has a script's #SBATCH lines fill in the form when they are new to it. What is typed after that stands.
func fillFromScript(r *form.Reader) (read views.ScriptReading) {
	if r.Values.Get("application") != views.OwnScript {
		return read
	}
	job := sbatch.Read(r.Values.Get("script"))
	for _, line := range job.Ignored {
		read.Ignored = append(read.Ignored, line.String())
	}
	fields := scriptFields(job)
	read.Fills = len(fields) > 0
	if r.Values.Get(views.ScriptReadField) == markOf(fields) {
		return read
	}
	fields.Set(views.ScriptReadField, markOf(fields))
	read.Filled = fields
	maps.Copy(r.Values, fields)
	return read
}

// markScriptRead is for a form whose values were settled with the script in view.
func markScriptRead(values url.Values) {
	if script := values.Get("script"); script != "" {
		values.Set(views.ScriptReadField, markOf(scriptFields(sbatch.Read(script))))
	}
}

func markOf(fields url.Values) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(fields.Encode())))
}

func scriptFields(job sbatch.Job) url.Values {
	fields := url.Values{}
	for name, text := range map[string]string{"name": job.Name, "directory": job.Directory} {
		if text != "" {
			fields.Set(name, text)
		}
	}
	if job.Length > 0 {
		fields.Set("duration", models.LengthText(job.Length))
	}
	if count := job.Part.Hosts + job.Part.Instances; count > 0 {
		sizes := partValues(job.Part)
		fields.Set("count", strconv.Itoa(count))
		for _, name := range []string{"take", "cores", "memory", "gpus"} {
			fields.Set(name, "")
			if sizes[name] != "0" {
				fields.Set(name, sizes[name])
			}
		}
	}
	return fields
}
