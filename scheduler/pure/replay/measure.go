package replay

import (
	"slices"

	"github.com/berth-portal/berth/models"
)

// shortRun bounds slowdown, so that jobs of a few seconds do not make up its mean.
const shortRun models.Seconds = 10

func slowdown(wait, run models.Seconds) float64 {
	return max(1, float64(wait+run)/float64(max(run, shortRun)))
}

// Measure sums up a schedule. Waits and slowdowns are those of the queued jobs; utilisation counts reservations too.
func Measure(jobs []Job, starts []models.Time, processors int) models.Measures {
	var m models.Measures
	var work float64
	for i, j := range jobs {
		if j.Window != nil {
			m.Reservations++
		}
		if starts[i] == Refused {
			continue
		}
		work += float64(j.Run) * float64(j.Width)
		if j.Window != nil {
			m.Accepted++
			continue
		}
		wait := models.Seconds(starts[i] - j.Submitted)
		m.Jobs++
		m.MeanWait += float64(wait)
		m.MaxWait = max(m.MaxWait, wait)
		m.MeanSlowdown += slowdown(wait, j.Run)
	}
	m.MeanWait /= float64(max(1, m.Jobs))
	m.MeanSlowdown /= float64(max(1, m.Jobs))
	m.Utilisation = work / float64(processors) / float64(max(1, extent(jobs, starts).Length()))
	return m
}

// extent reaches from the first submission to the last end.
func extent(jobs []Job, starts []models.Time) models.Span {
	span := models.Span{Start: models.Forever}
	for i, j := range jobs {
		span.Start = min(span.Start, j.Submitted)
		if starts[i] != Refused {
			span.End = max(span.End, starts[i].Add(j.Run))
		}
	}
	return span
}

// periods is how many points show utilisation over time.
const periods = 48

// Describe gives the measures of a schedule of queued jobs, with what its charts need.
func Describe(log *Log, policy models.Policy, starts []models.Time) models.Trial {
	o := models.Trial{Policy: policy, Measures: Measure(log.Jobs, starts, log.Processors), Busy: make([]float64, periods)}
	whole := extent(log.Jobs, starts)
	o.Period = (whole.Length() + periods - 1) / periods
	waits, slowdowns := make([]float64, len(starts)), make([]float64, len(starts))
	for i, j := range log.Jobs {
		wait := models.Seconds(starts[i] - j.Submitted)
		waits[i], slowdowns[i] = float64(wait), slowdown(wait, j.Run)
		ran := models.SpanOf(starts[i]-whole.Start, j.Run)
		for p := models.Seconds(ran.Start) / o.Period; p*o.Period < models.Seconds(ran.End); p++ {
			inside := ran.Within(models.SpanOf(models.Time(p*o.Period), o.Period))
			o.Busy[p] += float64(inside.Length()) / float64(o.Period) * float64(j.Width) / float64(log.Processors)
		}
	}
	o.Waits, o.Slowdowns = percentiles(waits), percentiles(slowdowns)
	return o
}

func percentiles(values []float64) []float64 {
	slices.Sort(values)
	all := make([]float64, 101)
	for p := range all {
		all[p] = values[max(0, (p*len(values)+99)/100-1)]
	}
	return all
}
