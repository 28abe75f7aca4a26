#include <TH1F.h>
#include <TSelector.h>

class Count : public TSelector {
  TH1F *counted = nullptr;

public:
  Int_t Version() const override { return 2; }
  void SlaveBegin(TTree *) override;
  Bool_t Process(Long64_t) override;
  ClassDefOverride(Count, 0);
};
