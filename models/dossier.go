package models

// Portfolio is the contracts of the communities that someone may see.
type Portfolio struct {
	Communities []CommunityContracts
	// Open awaits an answer, and Failed lately came to no contract. Only the two sides see them.
	Open, Failed []ContractVersion
}

// Dossier is all that someone may read under a contract's name.
type Dossier struct {
	Name      string
	Community Community
	// Contract is nil until a version takes effect.
	Contract *Contract
	// Renews is the contract that this one follows, or would; Renewal follows this one.
	Renews, Renewal *Contract
	// History and Versions have the latest first. Only the two sides see the versions.
	History  []Event
	Versions []ContractVersion
	// ProposedRenewal is still being negotiated.
	ProposedRenewal *ContractVersion
	// BothSides says that the reader is an operator who also speaks for the community, as its admin or because it has none.
	BothSides bool
}

// Latest is the last version, or the zero one.
func (d *Dossier) Latest() ContractVersion {
	if len(d.Versions) == 0 {
		return ContractVersion{}
	}
	return d.Versions[0]
}

// Negotiating reports whether a version awaits an answer.
func (d *Dossier) Negotiating() bool { return d.Latest().Outcome == Proposed }

// OnTheTable gives the terms from which the next version would begin.
func (d *Dossier) OnTheTable() Terms {
	if d.Contract == nil || d.Negotiating() {
		return d.Latest().Terms
	}
	return d.Contract.Agreed()
}

// Basis gives the version that the one at an index answers or amends, or nil.
// What was declined or withdrawn is no basis while any terms are in force.
func (d *Dossier) Basis(index int) *ContractVersion {
	earlier := d.Versions[index+1:]
	if len(earlier) == 0 {
		return nil
	}
	if outcome := earlier[0].Outcome; outcome != Countered && outcome != Revised {
		if inForce := find(earlier, (*ContractVersion).TookEffect); inForce != nil {
			return inForce
		}
	}
	return &earlier[0]
}

// Answered is the latest version's basis from before any revisions, which the other side may never have read.
func (d *Dossier) Answered() *ContractVersion {
	index := 0
	for index+1 < len(d.Versions) && d.Versions[index+1].Outcome == Revised {
		index++
	}
	return d.Basis(index)
}
