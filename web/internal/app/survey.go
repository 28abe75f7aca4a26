package app

import (
	"cmp"
	"errors"

	"github.com/berth-portal/berth/models"
	"github.com/berth-portal/berth/scheduler/site"
	"github.com/berth-portal/berth/scheduler/workers/survey"
)

// Survey gives the service by which operators look over their sites.
func (a *App) Survey() *survey.Service { return a.survey(a.Runner().Drivers) }

func (a *App) survey(drivers map[models.Driver]site.Driver) *survey.Service {
	every, _ := a.Settings.surveyEvery() // Open has checked the settings.
	return &survey.Service{Store: a.Store, Calendar: a.Calendar, Sites: a.Sites, Images: a.Images, Drivers: drivers, Every: every}
}

func (s Settings) surveyEvery() (models.Seconds, error) {
	every, err := models.ParseSeconds(cmp.Or(s.SurveyEvery, "15s"))
	if err != nil || every < 1 || every > models.Hour {
		return 0, errors.New("BERTH_SURVEY_EVERY: write a length from 1s to 1h, such as 15s")
	}
	return every, nil
}
