"""What is read from the projections and the ledger: edge, days, alerts, the journal and CSV."""
