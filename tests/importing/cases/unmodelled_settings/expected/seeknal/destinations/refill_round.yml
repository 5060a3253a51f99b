kind: destination
name: refill_round
input: raw.tidy_street_names
file: refill_round.csv
savant:
  emailConfig:
    to: [depot@example.invalid]
    subject: Refill
