# Mine.
tagger:
  retry_loop_min: 4
redaction:
  patterns: ['ACME-\d+']
