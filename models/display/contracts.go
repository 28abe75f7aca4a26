package display

import "github.com/berth-portal/berth/models"

// ContractList is the contracts of the communities that someone may see.
type ContractList struct {
	Communities []CommunityContracts
	// Open awaits an answer, and Failed lately came to no contract. Only the two sides see them.
	Open, Failed []models.ContractVersion
}

// ContractDetail is all that someone may read under a contract's name.
type ContractDetail struct {
	Name      string
	Community models.Community
	// Contract is nil until a version takes effect.
	Contract *models.Contract
	// Renews is the contract that this one follows, or would; Renewal follows this one.
	Renews, Renewal *models.Contract
	// History and Versions have the latest first. Only the two sides see the versions.
	History  []models.Event
	Versions []models.ContractVersion
	// ProposedRenewal is still being negotiated.
	ProposedRenewal *models.ContractVersion
	// BothSides says that the reader is an operator who also speaks for the community, as its admin or because it has none.
	BothSides bool
}

// Latest is the last version, or the zero one.
func (d *ContractDetail) Latest() models.ContractVersion {
	if len(d.Versions) == 0 {
		return models.ContractVersion{}
	}
	return d.Versions[0]
}

// Negotiating reports whether a version awaits an answer.
func (d *ContractDetail) Negotiating() bool { return d.Latest().Outcome == models.Proposed }

// LatestTerms gives the terms from which the next version would begin.
func (d *ContractDetail) LatestTerms() models.Terms {
	if d.Contract == nil || d.Negotiating() {
		return d.Latest().Terms
	}
	return d.Contract.Agreed()
}

// Basis gives the version that the one at an index answers or amends, or nil.
// What was declined or withdrawn is no basis while any terms are in force.
func (d *ContractDetail) Basis(index int) *models.ContractVersion {
	earlier := d.Versions[index+1:]
	if len(earlier) == 0 {
		return nil
	}
	if outcome := earlier[0].Outcome; outcome != models.Countered && outcome != models.Revised {
		if inForce := models.Find(earlier, (*models.ContractVersion).TookEffect); inForce != nil {
			return inForce
		}
	}
	return &earlier[0]
}

// Answered is the latest version's basis from before any revisions, which the other side may never have read.
func (d *ContractDetail) Answered() *models.ContractVersion {
	index := 0
	for index+1 < len(d.Versions) && d.Versions[index+1].Outcome == models.Revised {
		index++
	}
	return d.Basis(index)
}
