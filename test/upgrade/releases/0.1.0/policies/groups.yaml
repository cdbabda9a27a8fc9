# yaml-language-server: $schema=weir.schema.json
groups:
  doctors: [ana]
