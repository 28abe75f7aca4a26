#include "Count.h"

void Count::SlaveBegin(TTree *) { fOutput->Add(counted = new TH1F("counted", "", 1, 0, 1)); }

Bool_t Count::Process(Long64_t) {
  counted->Fill(0.5);
  return kTRUE;
}
