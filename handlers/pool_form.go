package handlers

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/berth-portal/berth/handlers/internal/form"
	"github.com/berth-portal/berth/scheduler/inventory/pools"
)

var (
	listedName = regexp.MustCompile(`[^\s,;]+`)
	listedLine = regexp.MustCompile(`\S[^\r\n]*`)
	// listedCap reads "physics: 4", "physics=4" and "physics".
	listedCap = regexp.MustCompile(`([^\s,;:=]+)(?:\s*[:=]\s*([^\s,;]*))?`)
)

func poolSpec(name string, v url.Values) pools.Spec {
	entitled := map[string]string{}
	for _, match := range listedCap.FindAllStringSubmatch(v.Get("entitled"), -1) {
		entitled[match[1]] = match[2]
	}
	return pools.Spec{
		Name: name, Description: v.Get("description"), Kind: v.Get("kind"), Site: v.Get("site"), Size: v.Get("size"),
		Between: listedName.FindAllString(v.Get("between"), -1),
		RulesSpec: pools.RulesSpec{
			Expires: v.Get("expires"), ValidSites: listedName.FindAllString(v.Get("valid_sites"), -1), Entitled: entitled,
			Hours: v.Get("hours"), TimeZone: v.Get("time_zone"),
			SetUp: v.Get("set_up"), ClearDown: v.Get("clear_down"), NeedsApproval: v.Get("needs_approval"),
			Training: v.Get("training"), Contact: v.Get("contact"), CheckInWithin: v.Get("check_in_within"), Shortest: v.Get("shortest"), Grid: v.Get("grid"),
			ClosedDays: listedName.FindAllString(v.Get("closed_days"), -1), Questions: listedLine.FindAllString(v.Get("questions"), -1),
		},
	}
}

func poolValues(spec pools.Spec) url.Values {
	return url.Values{
		"description": {spec.Description}, "kind": {spec.Kind}, "site": {spec.Site}, "size": {spec.Size},
		"between": {strings.Join(spec.Between, ", ")},
		"expires": {spec.Expires}, "valid_sites": {strings.Join(spec.ValidSites, ", ")}, "entitled": {spec.EntitledText()},
		"hours": {spec.Hours}, "time_zone": {spec.TimeZone},
		"set_up": {spec.SetUp}, "clear_down": {spec.ClearDown}, "needs_approval": form.Tick(spec.NeedsApproval != ""),
		"training": form.Tick(spec.Training != ""), "contact": {spec.Contact}, "check_in_within": {spec.CheckInWithin}, "shortest": {spec.Shortest}, "grid": {spec.Grid},
		"closed_days": {strings.Join(spec.ClosedDays, ", ")}, "questions": {strings.Join(spec.Questions, "\n")},
	}
}
