# yaml-language-server: $schema=../weir.schema.json
catalogs:
  c:
    grants:
      doctors: [SELECT, USE CATALOG, USE SCHEMA]
    masks:
      m:
        using: HASH
        with_tags:
          pii_type: email
        except: [admins]
    retention_floors:
      f:
        keep: 365 days
