# The policies of `weir demo`. Planning them against a running demo shows no change.
version: 1
name: hospital
manages: [hospital]

groups:
  doctors: [ana, ben]

tags:
  pii_type:
    propagates: true

catalogs:
  hospital:
    grants:
      doctors: [USE CATALOG]
    masks:
      emails:
        using: REDACT
        with_tags: { pii_type: email }
        except: [admins]
      phones:
        using: LAST(4)
        with_tags: { pii_type: phone }
        except: [admins]
