# yaml-language-server: $schema=weir.schema.json
version: 1
name: c
manages: [c]
