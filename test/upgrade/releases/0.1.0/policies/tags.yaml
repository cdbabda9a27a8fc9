# yaml-language-server: $schema=weir.schema.json
tags:
  pii_type:
