# yaml-language-server: $schema=weir.schema.json
shares:
  sh:
    tables:
      c.s.t:
    grants:
      partner: [SELECT]
