# Prometheus rules for a witness scraped under the job `bryony-witness`. Its log and its status page say what is wrong.
groups:
  - name: bryony-witness
    rules:
      - alert: BryonyWitnessDown
        expr: up{job="bryony-witness"} == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The witness has stopped, perhaps at a fork or a broken rule."}

      - alert: BryonyWitnessWaiting
        expr: bryony_witness_following == 0
        for: 5m
        labels: {severity: page}
        annotations: {summary: "The house is down, stale or sending garbage."}

      - alert: BryonyWitnessNotice
        expr: increase(bryony_witness_notices_total[1h]) > 0
        labels: {severity: ticket}
        annotations: {summary: The witness has something for its keeper to look into.}
