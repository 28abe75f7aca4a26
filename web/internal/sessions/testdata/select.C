{
  gProof->Process("Count.C", 100000);
  auto counted = (TH1 *)gProof->GetOutputList()->FindObject("counted");
  printf("%.0f entries from %d workers\n", counted->GetEntries(), gProof->GetParallel());
}
